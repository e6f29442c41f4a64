"""Breaks a score down, by putting each leaf of the plan to the index on its own."""

from dataclasses import replace

from nutchpy.model.document import Document
from nutchpy.search.backends.base import IndexQuery, Reader
from nutchpy.search.fields import ID, link_factor
from nutchpy.search.query.plan import All, Best, OneOf, Plan, Terms
from nutchpy.search.results.hits import Explanation


def explain(reader: Reader, request: IndexQuery, document: Document) -> Explanation | None:
    """None if the document does not match."""
    factor = link_factor(document.boost)
    only = replace(request, within=(OneOf(ID, (document.id,)),), without=())

    def walk(plan: Plan) -> Explanation | None:
        _, hits = reader.search(replace(only, plan=plan), 1)
        if not hits:
            return None
        parts = [found for part in _parts(plan) if (found := walk(part)) and found.score]
        if len(parts) == 1 and not (isinstance(plan, Best) and plan.label):
            return parts[0]
        return Explanation(hits[0][0] / factor, _describe(plan), parts)

    text = walk(request.plan)
    if text is None:
        return None
    link = Explanation(factor, f"link factor, from boost {document.boost:.4g}")
    return Explanation(text.score * factor, "product of:", [text, link])


def _parts(plan: Plan) -> tuple[Plan, ...]:
    if isinstance(plan, All):
        return (*plan.required, *plan.optional)
    return plan.parts if isinstance(plan, Best) else ()


def _describe(plan: Plan) -> str:
    match plan:
        case Terms(name, terms, weight, slop):
            text = terms[0] if len(terms) == 1 else f'"{" ".join(terms)}"'
            near = f"~{slop}" if slop else ""
            return f"{name}:{text}{near}, BM25 with idf and boost {weight:.4g}"
        case OneOf(name, terms):
            return f"{name}:{' '.join(terms)}"
        case Best(_, tie, label):
            rule = "sum of:" if tie == 1 else f"best field plus {tie} times the others:"
            return f"{label}, {rule}" if label else rule
        case All():
            return "sum of:"
