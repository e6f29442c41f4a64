"""Deciding for each line of a page whether it is main content, aside, or left out."""

import numpy as np

from nutchpy.content.network import Network
from nutchpy.content.template import TEMPLATE, Template, line_key, repeated_among, template_runs
from nutchpy.plugins.parsers.html.features import features_of
from nutchpy.plugins.parsers.html.head import Head
from nutchpy.plugins.parsers.html.layout import Layout
from nutchpy.plugins.parsers.html.marks import MENU
from nutchpy.plugins.parsers.html.outline import (
    CHOSEN,
    CONTACT,
    HEADING,
    HIDDEN,
    JUMP,
    Indexes,
    Mask,
    Numbers,
    Outline,
)

KEPT, ASIDE = "kept", "aside"
VERDICTS = KEPT, ASIDE, MENU, TEMPLATE

_STOPS = tuple(".!?。！？؟।")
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
# So many characters of prose in a row are more than a slogan; fewer, where they are marked as main.
_STORY, _MARKED_STORY = 200, 60
# Where no more than this share of a page's text is in doubt, the model is not asked.
_LITTLE_DOUBT = 0.1
# No rule fills in a line with a lower chance, unless the template is known, or the text is marked
# as a manual or is as long as one's chapter. The model has seen few manuals.
_HOPELESS, _LONG = 0.08, 10_000
# So many links in a row to places in the page are its table of contents.
_JUMPS = 3


def verdicts(
    outline: Outline, blocks: Indexes, head: Head, template: Template, model: Network | None
) -> Indexes:
    """For each line, a place in `VERDICTS`. No model, no guess."""
    page = _Page(outline, blocks, head, template)
    menu = page.menu & bool(model)
    kept = outline.has(CHOSEN) & page.shown
    if not kept.any():
        kept = page.without_template(page.guess(model) if model else page.shown)
    if not kept.any():
        kept = shown if (shown := page.shown & ~menu).any() else ~menu
    repeated = page.repeated & ~kept & ~menu
    if repeated.any():
        repeated &= ~page.stories()
    return np.asarray(~kept * (1 + menu + 2 * repeated))


class _Page:
    """Each mask has a value for each line."""

    def __init__(self, outline: Outline, blocks: Indexes, head: Head, template: Template) -> None:
        self._layout = layout = Layout(outline)
        self._outline, self._texts, self._head = outline, outline.texts, head
        self._title, self._size = line_key(head.title), layout.size
        self._block, self._block_size = blocks, np.bincount(blocks, self._size)[blocks]
        self.shown = ~outline.has(HIDDEN)
        self._heading = outline.has(HEADING)
        self._links = (self._by_block(layout.linked) > 0.8) & ~self._heading
        self._margin = layout.within(*_MARGINS)
        self._header = layout.within("header", "named_header")
        label = (self._size < 40) & ~self._heading
        self._contents = (self._links | label) & layout.within("contents")
        self._jumps = self._links & outline.has(JUMP)
        if np.count_nonzero(self._jumps) >= _JUMPS:
            self._contents |= _by_run(self._jumps, self._jumps) >= _JUMPS
        self._in_landmark = layout.under("main", "article")
        in_navigation = layout.under("navigation")
        framed = self._margin | layout.within("header") | in_navigation
        self.menu = (layout.linked > 0.8) & ~self._heading & (framed | self._contents)
        self.menu |= label & layout.within("navigation")
        self._h1 = outline.tagged("h1")
        self._toggles = outline.tagged("button")
        buttons = [outline.boxes.elements[box] for box in outline.box[self._toggles].tolist()]
        self._toggles[self._toggles] = [bool(button.attr("aria-controls")) for button in buttons]
        self.repeated = stock_links = np.zeros_like(self.shown)
        # Links in the margins may be the page's own, such as its tags or its contact.
        own = self._in_landmark
        if template:
            self.repeated = np.array(repeated_among(outline.texts, template))
            stock_links = self.repeated & (layout.linked > 0)
            stock_share = self._by_block(stock_links)
            own = stock_share == 0
            # Lists and tables of data stay whole, but not a menu or a table that is the layout.
            headed = self._by_block(outline.tagged("th")) > 0
            whole = (self._listed() & (stock_share <= 0.3)) | self._under_title() | headed
            self.repeated &= ~whole | (self._by_block(~self.repeated) == 0)
        self._has_template = bool(self.repeated.any())
        own = own & ~(self._contents | in_navigation | layout.within("trail"))
        self.menu &= ~(own | outline.has(CONTACT)) | stock_links

    def stories(self) -> Mask:
        """Repeated prose that may be an article, as a small blog shows one on most of its pages."""
        text = ~self._links & ~self._margin & (self._in_landmark | ~self._header)
        # On a page with few words, even the footer is too much of it to count as a margin.
        text &= ~self._layout.in_part("footer", "named_footer")
        prose = text & ((self._size > _FEW) | self._ending(self.repeated & text, _STOPS))
        size = _by_run(self.repeated & text, self._size * prose)
        most = size > max(_STORY, float(self._size @ text) / 2)
        return np.asarray(most | ((size > _MARKED_STORY) & self._in_landmark))

    def guess(self, model: Network) -> Mask:
        layout = self._layout
        landmark = self._landmark()
        landmark |= self._show_parked(landmark)
        in_menu = layout.within(*_MENUS)
        possible = self.shown & ~self._contents & ~(self._links & in_menu)
        plain = possible & ~layout.within(*_DOUBTFUL)
        own = plain & landmark & ~self._links
        own &= ~self._header | layout.within("main", "article") | ~landmark.all()
        teasers = layout.within("card")
        if self._has_template:  # it has told what is not the page's own
            unique = own & ~(teasers | self.repeated)
            kept = self._settled(unique, plain & landmark & self._links, possible & ~in_menu)
            kept = kept if kept.any() else self._ask(model, possible)[0]
            regions, hopeful = [unique], np.ones_like(kept)
        else:
            kept, hopeful = self._ask(model, possible)
            regions = []
        if self._size @ kept < _SHORT:
            doubtful = self._margin | self._links | (layout.within("byline") & own.any())
            kept = own | (kept & landmark & ~doubtful)
            lists = self._under_title() if landmark.all() else self._listed()
            kept |= plain & landmark & (_between(kept) | lists)
            kept |= self._index(kept, landmark)
        else:
            # The model judges lines one by one, and would leave holes in a long document.
            body = plain & ~teasers & layout.smallest_box(self._size * kept, 0.9)
            hopeful |= layout.under("manual") | (self._size @ body > _LONG)
            for region in (body & hopeful, *regions):
                if self._size @ (kept & region) > 0.25 * (self._size @ region):
                    kept |= region
            kept |= self._index(kept, landmark) & (hopeful | self._contents)
        return self._with_headings(self._trimmed(kept))

    def _ask(self, model: Network, possible: Mask) -> tuple[Mask, Mask]:
        """The lines that the model would keep, and those that it does not rule out."""
        chance = np.zeros_like(self._size)
        chance[possible] = model.chances(features_of(self._layout, self._head, possible))
        chance = self._by_block(chance) * possible
        chance[self.repeated] *= 0.1
        return _likely(chance, self._size), chance > _HOPELESS

    def _settled(self, unique: Mask, links: Mask, possible: Mask) -> Mask:
        """The blocks that hold the page's own lines; none if the model has something to decide."""
        possible = possible & ~self.repeated
        settled = possible & (self._by_block(unique) > 0.25)
        links = links & possible
        if self._size @ links > self._size @ settled / 2:  # as in an index with many plain terms
            settled |= links
        unsure = possible & ~(settled | self._links)
        much = self._size @ unsure > _LITTLE_DOUBT * (self._size @ settled)
        if much or (unsure & _between(settled)).any():
            return np.zeros_like(settled)
        return np.asarray(settled)

    def without_template(self, kept: Mask) -> Mask:
        if not (self._has_template and (kept & self.repeated).any()):
            return kept
        own = kept & ~self.repeated
        if not (own & ~self._heading).any():
            return kept
        numbers = kept.nonzero()[0]
        repeated = self.repeated & ~self._with_headings(own)
        kept = kept & ~(repeated & self._links)
        for run in template_runs(repeated[numbers].tolist()):
            kept[numbers[run.start : run.stop]] = False
        return kept

    def _listed(self) -> Mask:
        return self._outline.boxes.tagged("ul", "ol")[self._block]

    def _under_title(self) -> Mask:
        """The lines of a list that follows an `h1`."""
        after_h1 = np.concatenate([[False], self._h1])[self._outline.boxes.first[self._block]]
        return np.asarray(self._listed() & after_h1 & ~self._header)

    def _landmark(self) -> Mask:
        """What the page marks as main or as articles, if it holds any text; else the page."""
        for name in ("main", "article"):
            if (marked := self._layout.under(name) & self.shown).any():
                return marked
        return np.ones_like(self.shown)

    def _show_parked(self, landmark: Mask) -> Mask:
        """If the page shows next to nothing, its hidden text is waiting for a script."""
        if not (parked := ~(self.shown | self._margin)).any():
            return parked
        own = self.shown & landmark & ~self._margin & ~self._header
        if self._size @ (own & ~self._links) > _FEW:
            return np.zeros_like(own)
        waiting = self._ending(own, ("...", "…"))
        titled = (parked & self._heading).any() and not (own & self._heading).any()
        if not (waiting.any() or titled or not own.any()):
            return np.zeros_like(own)
        self.shown = (self.shown | parked) & ~waiting
        return parked

    def _trimmed(self, kept: Mask) -> Mask:
        """Without a closing line of dates or tags, or labels and a trail above the title."""
        text = kept & ~self._layout.within("byline")
        closing = kept & ~np.logical_or.accumulate(text[::-1])[::-1]
        if self._size @ closing < _FEW and (text & ~self._heading).any():
            kept = kept & ~closing
        titles = filter(self._is_title, np.flatnonzero(kept & self._heading).tolist())
        # A repeated one is the site's name, or else a title that the site's menu lists.
        for number in sorted(titles, key=lambda number: bool(self.repeated[number]))[:1]:
            above = kept & (np.arange(len(kept)) < number)
            own = above & ~self.repeated
            if self._size @ own < _FEW and not self._ending(own, _STOPS).any():
                return kept & ~above
        return kept

    def _is_title(self, number: int) -> bool:
        return bool(self._h1[number]) or line_key(self._texts[number]) in self._title

    def _ending(self, among: Mask, signs: tuple[str, ...]) -> Mask:
        """Those of the lines that end with one of the signs."""
        found = among.copy()
        found[among] = [self._texts[n].endswith(signs) for n in among.nonzero()[0].tolist()]
        return found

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
        # A lone link to a place in the page, above text, is a question or a term.
        above_text = np.concatenate([~(self._heading | self._links)[1:], [False]])
        terms = self._jumps & ~self._contents & ~self.repeated & above_text
        heads = (self._heading | self._toggles | terms) & self.shown & ~self._margin
        # Each line goes by the first from it on that is kept or is no heading.
        deciding = np.where(kept | ~heads, np.arange(len(kept)), len(kept) - 1)
        kept = kept[np.minimum.accumulate(deciding[::-1])[::-1]]
        start = int((kept & ~self._heading).argmax())
        titles = list(filter(self._is_title, heads[:start].nonzero()[0].tolist()))
        exact = [number for number in titles if line_key(self._texts[number]) == self._title]
        for number in titles[-1:] + exact[-1:]:
            # The site's name stands above its menu.
            between = self._links[number:start] & self.repeated[number:start]
            kept[number] |= not (self.repeated[number] and between.any())
        return kept

    def _by_block(self, values: Numbers | Mask) -> Numbers:
        """The mean over each line's block."""
        sums = np.bincount(self._block, values * self._size)
        return np.asarray(sums[self._block] / self._block_size)


def _by_run(mask: Mask, values: Numbers | Mask) -> Numbers:
    """For each line in the mask, the sum over the unbroken run of such lines that it is in."""
    runs = (~mask).cumsum()
    return np.asarray(np.bincount(runs, values * mask)[runs] * mask)


def _between(kept: Mask) -> Mask:
    between: Mask = np.logical_or.accumulate(kept) & np.logical_or.accumulate(kept[::-1])[::-1]
    return between


def _likely(chance: Numbers, size: Numbers) -> Mask:
    """The choice with the best expected F1: it keeps more of a page that the model is unsure of."""
    order = np.argsort(-chance, kind="stable")
    right = np.cumsum((size * chance)[order])
    likely: Mask = chance > (right / (np.cumsum(size[order]) + right[-1])).max()
    return likely
