"""What a box's tag, role, id and classes suggest that it is for."""

import re
from collections.abc import Iterable
from itertools import compress, repeat

import numpy as np
from turbohtml import Element

from nutchpy.plugins.parsers.html.outline import BOXES, HEADINGS, Boxes, Indexes

# A word in capitals is a tag or a role; the rest are words in ids and classes.
_WORDS = {
    "main": "MAIN",
    "article": "ARTICLE",
    "section": "SECTION",
    "navigation": "NAV NAVIGATION MENU MENUBAR",
    "header": "HEADER BANNER",
    "footer": "FOOTER CONTENTINFO",
    "aside": "ASIDE COMPLEMENTARY",
    "form": "FORM SEARCH FIELDSET",
    "button": "BUTTON",
    "list": "UL OL",
    "table": "TABLE",
    "terms": "DL",
    "quote": "BLOCKQUOTE quote blockquote",
    "figure": "FIGURE FIGCAPTION caption credit figure",
    "noscript": "NOSCRIPT",
    "dialog": "DIALOG ALERTDIALOG modal popup dialog overlay drawer offcanvas lightbox tooltip",
    "folded": "DETAILS TABPANEL accordion faq faqs collapse tab tabs toggle",
    "named_menu": "nav navbar navigation menu menus submenu megamenu dropdown topbar toolbar"
    " navheader navfooter sidenav subnav topnav mainmenu navbox",
    "trail": "breadcrumb breadcrumbs crumbs pagination pager prev next previous skip jump",
    "contents": "toc",
    "named_header": "header masthead logo top",
    "named_footer": "footer foot copyright legal colophon bottom disclaimer printfooter",
    "sidebar": "sidebar aside side rail sphinxsidebar secondary",
    "widget": "widget widgets",
    "content": "content main primary",
    "text": "body text prose markdown rich richtext rte wysiwyg editor cooked description desc"
    " articlebody",
    "post": "post entry article story blog",
    "manual": "doc docs document documentation wiki chapter refentry sect parser highlight code",
    "message": "message thread topic answer question forum postbody",
    "comment": "comment comments reply replies respond disqus",
    "review": "review reviews rating testimonial testimonials",
    "related": "related recommended recommendations similar popular recent latest more trending"
    " upsell also",
    "share": "share sharing social follow print noprint actions controls tools feedback vote",
    "promotion": "ad ads advert advertisement promo sponsor sponsored banner cta newsletter"
    " subscribe signup",
    "consent": "cookie cookies consent gdpr privacy cky onetrust cmplz",
    "account": "login cart search form account contact",
    "byline": "meta author byline date time tags tag category categories bio user profile"
    " signature stats avatar catlinks info",
    "product": "product products price spec specs details features",
    "filter": "filter filters facet facets sort",
    "card": "card cards item tile teaser grid listing result results excerpt",
    "slide": "carousel slider swiper slick slide gallery",
    "title": "title heading headline hero intro lead summary",
    "named_button": "btn button link links",
    "hidden": "hidden hide sr invisible visually mobile",
}
HINTS = {name: 1 << bit for bit, name in enumerate(_WORDS)}
_HINT_OF = {word: HINTS[name] for name, words in _WORDS.items() for word in words.split()}
_TAG_HINTS = np.array([_HINT_OF.get(tag.upper(), 0) for tag in (*BOXES, "")])
_TITLED = (*HEADINGS, "section", "dt")
_NAMES = {
    spelling.encode(): hint
    for word, hint in _HINT_OF.items()
    if word.islower()
    for spelling in (word, word.title())
}
_END = b"\0"  # of a name, where many are read at once
_NAMES[_END] = -1
_CAPITALISED = re.compile(rb"([A-Z][a-z]*)")
_ONLY_LETTERS = _END + bytes(c if bytes([c]).isalpha() else ord(" ") for c in range(1, 256))


def named_hints(names: Iterable[str]) -> Indexes:
    """For each name, the hints of its words, as in `post-body` or `postBody`."""
    raw = " \0 ".join(["", *names]).encode(errors="replace").translate(_ONLY_LETTERS)
    words = b" ".join(_CAPITALISED.split(raw)).split()
    hints = np.fromiter(filter(None, map(_NAMES.get, words)), np.intp)
    starts = (hints < 0).nonzero()[0]
    hints[starts] = 0
    return np.bitwise_or.reduceat(hints, starts)


def hints_of(boxes: Boxes, classes: list[str], class_of: Indexes) -> Indexes:
    """For each box, the bits of its hints. `class_of` gives its place among the `classes`."""
    elements, body = boxes.elements, boxes.elements[0]
    marked = [[word in names for names in classes] for word in ("sect", "footnote")]
    is_section, is_note = np.array(marked).take(class_of, axis=1)
    # A manual makes its ids from its headings, so they tell the subject and not the purpose.
    by_id = ~(boxes.tagged(*_TITLED) | is_section)
    ids = {e: name for e in compress(elements, by_id.tolist()) if (name := e.attr("id"))}
    named = named_hints([*classes, *ids.values()])
    others = dict(zip(ids, named[len(classes) :].tolist(), strict=True))
    for element in (body, *body.select("[role], [style*=none]")):
        others[element] = others.get(element, 0) | _by_role_or_style(element)
    hints: Indexes = _TAG_HINTS[boxes.tags] | named[class_of]
    hints |= np.fromiter(map(others.get, elements, repeat(0)), np.intp, len(elements))
    hints[hints & HINTS["folded"] > 0] &= ~HINTS["hidden"]  # a closed tab is one click away
    hints[is_note] &= ~HINTS["aside"]
    return hints


def _by_role_or_style(element: Element) -> int:
    hidden = "display:none" in (element.attr("style") or "").replace(" ", "")
    return _HINT_OF.get((element.attr("role") or "").upper(), 0) | HINTS["hidden"] * hidden
