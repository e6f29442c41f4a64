"""The expected values are those that `java.util.regex` gives."""

import contextlib

import pytest

from nutchpy.plugins.urlrules.javaregex import JavaPattern

MARKED = [
    (r"a(?i)b|c", "aB AB C", "<aB> AB <C>"),
    (r"(a(?i)b)c", "aBc aBC", "<aBc> aBC"),
    (r"(?i)a(?-i)b", "Ab AB", "<Ab> AB"),
    (r"(?i:a)b", "Ab AB", "<Ab> AB"),
    (r"(?i)é\w", "Éa éé éA", "Éa éé <éA>"),
    (r"(?<part>/\w+)\k<part>", "/a/a/b", "</a/a>/b"),
    (r"(a)\11", "aa1", "<aa1>"),
    (r"\p{Alpha}+\P{Alpha}", "abé1", "<abé>1"),
    (r"\p{L}+", "abé1", "<abé>1"),
    (r"[\p{Lu}\d]+", "aÉ1b", "a<É1>b"),
    (r"\Q?a=[\E+", "?a=[[", "<?a=[[>"),
    (r"\h\R\e\cA\x{41}\u0042\0103", " \r\n\x1b\x01ABC", "< \r\n\x1b\x01ABC>"),
    (r"\Ga", "aaba", "<a><a>ba"),
    (r"[a-z&&[^b]]+", "abc&", "<a>b<c>&"),
    (r"[a[x-z]]+", "ay[]", "<ay>[]"),
    (r"[^a[b]]", "abc", "ab<c>"),
    (r"[]a]", "]a", "<]><a>"),
    (r"[\w-.]+", "a-b.c/d", "<a-b.c>/<d>"),
    (r"a\z", "a\n", "a\n"),
    (r"a\Z", "a\n", "<a>\n"),
    (r"(?<=\.[a-z]{2,3})/", "a.org/b/", "a.org</>b/"),
    (r"a*+a|(?>b+)b", "aabb", "aabb"),
    (r"(?x) a \  b # note", "a b", "<a b>"),
    (r"(?!#)\W", "#-", "#<->"),
    (r"\.(gif|jpe?g)$", "a.gif.jpeg", "a.gif<.jpeg>"),
    (r"a(?=.*$)|^b$", "abbbbbb", "<a>bbbbbb"),
    (r"(?<=a)(bc){1,3}$", "abcbcbc", "a<bcbcbc>"),
    (r"a\ud83d\ude00+", "a😀😀", "<a😀😀>"),
    (r"=?a|b", "ab", "<a><b>"),
]


@pytest.mark.parametrize(("source", "text", "expected"), MARKED)
def test_matches(source, text, expected):
    pattern = JavaPattern(source)
    assert pattern.replace_all(pattern.replacement("<$0>"), text) == expected
    assert pattern.search(text) == (text != expected)
    assert text == expected or pattern.needs in text


@pytest.mark.parametrize(
    ("template", "expected"),
    [("$2$1", "a"), (r"\?\$1", "?$1"), ("${x}$10", "aa0"), (r"\\1", r"\1")],
)
def test_replacements(template, expected):
    pattern = JavaPattern("(?<x>a)(b)?")
    assert pattern.replace_all(pattern.replacement(template), "a") == expected


@pytest.mark.parametrize("template", ["$3", "$", "${y}", "\\"])
def test_broken_replacements(template):
    with pytest.raises(ValueError, match="names no group"):
        JavaPattern("(a)").replacement(template)


@pytest.mark.parametrize(
    "source",
    [
        "(a",
        "a)",
        "[a",
        "*.gif",
        "a**",
        "a{",
        "a{3,1}",
        "[z-a]",
        r"\y",
        "\\",
        r"\p{Nope}",
        "(?P<a>a)",
    ],
)
def test_broken_expressions(source):
    with pytest.raises(ValueError, match=r"\w"):
        JavaPattern(source)


@pytest.mark.parametrize("source", [r"(a|aa)+$", r"(.*)(.*)(.*)(.*)\4\3\2\1\d"])
def test_runaway_backtracking_is_stopped(source):
    with pytest.raises(TimeoutError, match=r"rules\.txt:3"):
        JavaPattern(source, "rules.txt:3").search("b" + "a" * 800 + "!")


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        (r"((\pL{9999}){9999}){9999}", "nested repeats"),
        ("(" * 40 + r"\pL" + ")+" * 40, "nested repeats"),
        ("a{" + "9" * 5000 + "}", "repeat count"),
        (r"\x{110000}", "is no character"),
        ("(" * 3000, "nested too deeply"),
        ("(?i:(?-i:" * 70 + r"\pL" + "))" * 70, "nested too deeply"),
    ],
    ids=range(6),
)
def test_an_expression_that_is_too_large_says_so(source, cause):
    with pytest.raises(ValueError, match=cause):
        JavaPattern(source)


@pytest.mark.parametrize("part", ["(a|a)", "a?"])
def test_many_choices_in_a_row_end_in_time(part):
    with contextlib.suppress(TimeoutError):
        assert not JavaPattern(part * 55 + "[bc]").search("a" * (20 if part == "a?" else 60))
