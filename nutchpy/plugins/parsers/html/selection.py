"""Deciding for each line of a page whether it is main content, aside, or left out."""

import numpy as np

from nutchpy.content.template import TEMPLATE, Template, is_repeated, line_key, template_runs
from nutchpy.content.trees import Trees
from nutchpy.plugins.parsers.html.features import STOPS, Features, Mask, Numbers
from nutchpy.plugins.parsers.html.head import Head
from nutchpy.plugins.parsers.html.marks import MENU
from nutchpy.plugins.parsers.html.outline import CHOSEN, HEADING, HIDDEN, JUMP, Box, Outline

KEPT, ASIDE = "kept", "aside"

# Links in these are menus.
_MENUS = ("navigation", "named_menu", "trail")
_MARGINS = (*_MENUS, "footer", "named_footer", "aside", "sidebar", "dialog", "consent")
# What is in these is content only if the model says so.
_DOUBTFUL = (
    *(*_MARGINS, "contents", "form", "button", "named_button", "account", "filter", "hidden"),
    *("comment", "review", "related", "share", "promotion", "byline", "slide"),
)
# The model learnt from whole pages of the web, and has little to go by in fewer characters.
_SHORT = 500
# No more than this many characters may be a notice such as "Loading...", or a label over a title.
_FEW = 100


def verdicts(
    outline: Outline, blocks: list[Box], head: Head, template: Template, model: Trees | None
) -> list[str]:
    """`KEPT`, `ASIDE`, or the reason to leave the line out. No model, no guess."""
    if not outline.lines:
        return []
    page = _Page(outline, blocks, head, template)
    menu = page.menu & bool(model)
    kept = page.features.has(CHOSEN) & page.shown
    if not kept.any():
        kept = page.without_template(page.guess(model) if model else page.shown)
    for anything in (page.shown & ~menu, ~menu):
        kept = kept if kept.any() else anything
    rest = np.where(menu, MENU, np.where(page.repeated, TEMPLATE, ASIDE))
    found: list[str] = np.where(kept, KEPT, rest).tolist()
    return found


class _Page:
    """Each mask has a value for each line."""

    def __init__(self, outline: Outline, blocks: list[Box], head: Head, template: Template) -> None:
        self.features = features = Features(outline, head)
        self._lines, self._title, self._size = outline.lines, line_key(head.title), features.size
        numbers: dict[Box, int] = {}
        self._block = np.array([numbers.setdefault(box, len(numbers)) for box in blocks])
        self._block_size = np.bincount(self._block, self._size)
        self.shown = ~features.has(HIDDEN)
        self._heading = features.has(HEADING)
        self._links = (self._by_block(features.linked) > 0.8) & ~self._heading
        self._margin = features.within(*_MARGINS)
        self._header = features.within("header", "named_header")
        label = (self._size < 40) & ~self._heading
        self._contents = (self._links | label) & features.within("contents")
        self._contents |= self._links & features.has(JUMP)
        framed = self._margin | features.within("header") | (features.hint("navigation") > 0)
        self.menu = (features.linked > 0.8) & ~self._heading & (framed | self._contents)
        self.menu |= label & features.within("navigation")
        self._listed = np.array([box.tag in ("ul", "ol") for box in blocks])
        after_h1 = np.array([False, *(line.box.tag == "h1" for line in outline.lines)])
        self._under_title = self._listed & after_h1[[box.first for box in blocks]] & ~self._header
        self.repeated = np.zeros_like(self.shown)
        if template:
            self.repeated[:] = [is_repeated(line.text, template) for line in outline.lines]
            # Lists and tables of data stay whole, but not a menu or a table that is the layout.
            headed = self._by_block(np.array([x.box.tag == "th" for x in outline.lines])) > 0
            is_menu = self._by_block(self.repeated & (features.linked > 0)) > 0.3
            whole = (self._listed & ~is_menu) | self._under_title | headed
            self.repeated &= ~whole | (self._by_block(~self.repeated) == 0)

    def guess(self, model: Trees) -> Mask:
        features = self.features
        landmark = self._landmark()
        landmark |= self._show_parked(landmark)
        chance = self._by_block(model.chances(features.matrix()))
        navigation = self._contents | (self._links & features.within(*_MENUS))
        chance *= (self.shown & ~navigation) * np.where(self.repeated, 0.1, 1)
        kept = _likely(chance, self._size)
        plain = self.shown & ~features.within(*_DOUBTFUL) & ~navigation
        own = plain & landmark & ~self._links
        own &= ~self._header | features.within("main", "article") | ~landmark.all()
        if self._size @ kept < _SHORT:
            doubtful = self._margin | self._links | (features.within("byline") & own.any())
            kept = own | (kept & landmark & ~doubtful)
            lists = self._under_title if landmark.all() else self._listed
            kept |= plain & landmark & (_between(kept) | lists)
        else:
            plain &= ~features.within("card")  # beside enough text, these are teasers
            # The model judges lines one by one, and would leave holes in a long document.
            regions = [plain & features.smallest_box(self._size * kept, 0.9)]
            if self.repeated.any():  # the template has told what is not the page's own
                regions.append(plain & own & ~self.repeated)
            for region in regions:
                if self._size @ (kept & region) > 0.25 * (self._size @ region):
                    kept |= region
        return self._with_headings(self._trimmed(kept | self._index(kept, landmark)))

    def without_template(self, kept: Mask) -> Mask:
        own = kept & ~self.repeated
        if not (own & ~self._heading).any():
            return kept
        numbers = np.flatnonzero(kept)
        repeated = self.repeated & ~self._with_headings(own)
        kept = kept & ~(repeated & self._links)
        for run in template_runs(repeated[numbers].tolist()):
            kept[numbers[run.start : run.stop]] = False
        return kept

    def _landmark(self) -> Mask:
        """What the page marks as main or as articles, if it holds any text; else the page."""
        for name in ("main", "article"):
            if (marked := (self.features.hint(name) > 0) & self.shown).any():
                return marked
        return np.ones_like(self.shown)

    def _show_parked(self, landmark: Mask) -> Mask:
        """If the page shows next to nothing, its hidden text is waiting for a script."""
        parked = ~self.shown & ~self._margin
        own = self.shown & landmark & ~self._margin & ~self._header
        if not parked.any() or self._size @ (own & ~self._links) > _FEW:
            return np.zeros_like(own)
        waiting = own & [line.text.endswith(("...", "…")) for line in self._lines]
        titled = (parked & self._heading).any() and not (own & self._heading).any()
        if not (waiting.any() or titled or not own.any()):
            return np.zeros_like(own)
        self.shown = (self.shown | parked) & ~waiting
        return parked

    def _trimmed(self, kept: Mask) -> Mask:
        """Without a closing line of dates or tags, or labels and a trail above the title."""
        text = kept & ~self.features.within("byline")
        closing = kept & ~np.logical_or.accumulate(text[::-1])[::-1]
        if self._size @ closing < _FEW and (text & ~self._heading).any():
            kept = kept & ~closing
        titles = filter(self._is_title, np.flatnonzero(kept & self._heading).tolist())
        # A repeated one is the site's name, or else a title that the site's menu lists.
        for number in sorted(titles, key=lambda number: bool(self.repeated[number]))[:1]:
            above = kept & (np.arange(len(kept)) < number)
            own = np.flatnonzero(above & ~self.repeated)
            few = self._size @ (above & ~self.repeated) < _FEW
            if few and not any(self._lines[n].text.endswith(STOPS) for n in own):
                return kept & ~above
        return kept

    def _is_title(self, number: int) -> bool:
        line = self._lines[number]
        return line.box.tag == "h1" or line_key(line.text) in self._title

    def _index(self, kept: Mask, landmark: Mask) -> Mask:
        """The links, if the page has little else: it is an index or a table of contents."""
        links = self._links & self.shown & landmark
        prose = self._size @ (kept & ~self._links & ~self._heading & ~self.repeated)
        listed = links & ~self._margin & ~self._header
        if not prose:
            return listed if listed.any() or landmark.all() else links
        return listed & (self._size @ (listed & ~self.repeated) > 2 * prose)

    def _with_headings(self, kept: Mask) -> Mask:
        """With the headings and accordions' buttons directly above kept lines, and the title."""
        kept = kept.copy()
        toggles = [
            line.box.tag == "button" and bool(line.box.element.attr("aria-controls"))
            for line in self._lines
        ]
        headings = np.flatnonzero((self._heading | toggles) & self.shown & ~self._margin).tolist()
        for number in reversed(headings):
            kept[number] |= number + 1 < len(kept) and kept[number + 1]
        start = int(np.argmax(kept & ~self._heading))
        for number in reversed([number for number in headings if number < start]):
            if self._is_title(number):
                # The site's name stands above its menu.
                between = self._links[number:start] & self.repeated[number:start]
                kept[number] |= not (self.repeated[number] and between.any())
                break
        return kept

    def _by_block(self, values: Numbers | Mask) -> Numbers:
        """The mean over each line's block."""
        means = np.bincount(self._block, values * self._size) / self._block_size
        return np.asarray(means[self._block])


def _between(kept: Mask) -> Mask:
    between: Mask = np.logical_or.accumulate(kept) & np.logical_or.accumulate(kept[::-1])[::-1]
    return between


def _likely(chance: Numbers, size: Numbers) -> Mask:
    """The choice with the best expected F1: it keeps more of a page that the model is unsure of."""
    order = np.argsort(-chance, kind="stable")
    right = np.cumsum((size * chance)[order])
    likely: Mask = chance > (right / (np.cumsum(size[order]) + right[-1])).max()
    return likely
