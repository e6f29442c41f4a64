"""What is settled before any guess: by the user's selectors, the page's own marks, or its tags."""

import re
from collections.abc import Iterator

from turbohtml import Comment, Document, Element, Text

from nutchpy.plugins.parsers.html.outline import CHOSEN, HIDDEN, NO_SNIPPET
from nutchpy.plugins.parsers.html.reader import Marks

MENU = "menu"
MAIN = "main, [role=main]"

_UNSEEN = (
    *("script", "style", "iframe", "noembed", "noframes", "datalist", "rt", "rp"),
    *("metadata", "annotation"),
)
_IGNORED = {
    "[data-pagefind-ignore]": "data-pagefind-ignore",
    ".robots-nocontent": "robots-nocontent",
}
# Controls, and what wikis and manuals put into their headings and around their text. A tag
# before a class makes it much quicker to look for.
_CONTROLS = (
    "select, pre button, .skip-link, a.mw-jump-link, div#jump-to-nav, div#siteSub, div.printfooter,"
    " span.mw-editsection, span.editsection"
)
_NAVIGATION = "nav, [role]:is([role=navigation], [role=menu], [role=menubar])"
_SHOWN_ON_REQUEST = (
    "[role=tabpanel], [role=region], [hidden=until-found], [class*=accordion], [class*=tab-pane]"
)
_OWN_PLACE = "[href^='#'], :is(h1, h2, h3, h4, h5, h6) a"
_UNSPOKEN, _ONLY_SPOKEN = "[href^='#'][aria-hidden=true]", "a[href^='#'] > .sr-only"
_WORD = re.compile(r"\w")
_GOOGLE_SWITCH = re.compile(r"\s*google(off|on)\s*:\s*(index|all|snippet)\s*", re.IGNORECASE)
# React streams a part as <div hidden id="S:1">, and a script moves it to <template id="B:1">.
_STREAMED = re.compile(r"(.*)S:([0-9a-f]+)")


def reveal_parked(document: Document) -> None:
    """Move streamed parts to their places, as the page's script would."""
    places = {e.attr("id"): e for e in document.iter_elements("template")}
    if not places:
        return
    for part in document.select("[hidden][id*='S:']"):
        if name := _STREAMED.fullmatch(part.attr("id") or ""):
            place = places.pop(f"{name[1]}B:{name[2]}", None)
            place = place or places.pop(f"{name[1]}P:{name[2]}", None)
            if place and part not in place.ancestors:
                del part.attrs["hidden"]
                _remove_fallback(place)
                place.replace_with(part)
    # Other frameworks park a whole page in a template. As hidden text, it can still be chosen.
    for template in document.select("body > template[id]:not([shadowrootmode])"):
        if template.select_one("h1, h2"):
            template.replace_with(Element("div", {"hidden": ""}, children=template.children))


def _remove_fallback(place: Element) -> None:
    """What stands in for a part runs from its place to the comment `/$`."""
    if not (isinstance(opening := place.previous_sibling, Comment) and opening.data == "$?"):
        return
    while (node := place.next_sibling) and not (isinstance(node, Comment) and node.data == "/$"):
        node.extract()


def marks_of(body: Element, selector: str, excludes: list[str], guess: bool) -> Marks:
    """Also removes what no reader sees."""
    for element in list(body.iter_elements(_UNSEEN)):
        element.clear()
    marks: dict[Element, int] = {}
    chosen = (selector and _matching(body, selector)) or _matching(body, "[data-pagefind-body]")
    hidden = _hidden(body) if guess else []
    for bit, elements in (
        (CHOSEN, chosen),
        (HIDDEN, hidden),
        (NO_SNIPPET, _matching(body, "[data-nosnippet]")),
    ):
        for element in elements:
            marks[element] = marks.get(element, 0) | bit
    reasons = dict.fromkeys([*body.select(_CONTROLS), *_permalink_labels(body)], MENU)
    if guess and not chosen:
        reasons |= dict.fromkeys(_menus(body), MENU)
    for query, reason in (_IGNORED | dict.fromkeys(excludes, "parser.content.exclude")).items():
        reasons |= dict.fromkeys(_matching(body, query), reason)
    return {**marks, **reasons, **_switched_off(body)}


def _permalink_labels(body: Element) -> Iterator[Element]:
    """Also removes lone signs, such as ¶ or #, that link to the place where they stand."""
    for link in body.select("a[href*='#']"):
        yield from [link] if link.matches(_UNSPOKEN) else link.select(_ONLY_SPOKEN)
        sign = link.text.strip()
        if len(sign) == 1 and not _WORD.match(sign) and link.matches(_OWN_PLACE):
            link.clear()


def _switched_off(body: Element) -> Marks:
    """Wraps each text between googleoff and googleon comments in an element that can be marked."""
    with_colon = body.xpath_iter(".//comment()[contains(., ':')]")
    comments = (comment for comment in with_colon if isinstance(comment, Comment))
    switches = {c: found for c in comments if (found := _GOOGLE_SWITCH.fullmatch(c.data))}
    marks: dict[Element, int | str] = {}
    off: set[str] = set()
    for node in list(body.descendants) if switches else ():
        if isinstance(node, Comment) and node in switches:
            state, what = map(str.lower, switches[node].groups())
            named = {"index", "snippet"} if what == "all" else {what}
            off = off | named if state == "off" else off - named
        elif off and isinstance(node, Text) and not node.data.isspace():
            marks[node.wrap(Element("span"))] = "googleoff" if "index" in off else NO_SNIPPET
    return marks


def _matching(body: Element, selector: str) -> list[Element]:
    return [body] * bool(body.closest(selector)) + body.select(selector)


def _hidden(body: Element) -> list[Element]:
    """What no reader sees, even by opening a tab or an accordion."""
    found = body.select("[hidden], textarea, svg:has(text)")
    controls = body.select("[aria-controls]") if found else ()
    opened = {name for e in controls for name in (e.attr("aria-controls") or "").split()}
    return [
        e
        for e in found
        if not (e.attr("id") in opened or e.matches(_SHOWN_ON_REQUEST) or e.select_one(MAIN))
    ]


def _menus(body: Element) -> list[Element]:
    """Navigation outside the main landmark, unless a missing end tag let it swallow the page."""
    menus, seen = [], set[Element]()
    for element in body.select(_NAVIGATION):
        if element not in seen and element.closest(MAIN) is None:
            seen.update(element.select(_NAVIGATION))
            links = "".join([link.text for link in element.iter_elements("a")])
            if 2 * _length(links) > _length(element.text) and not element.select_one(MAIN):
                menus.append(element)
    return menus


def _length(text: str) -> int:
    return len("".join(text.split()))
