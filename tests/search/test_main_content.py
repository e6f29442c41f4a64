from nutchpy.model.maincontent import Block, LeftOut, MainContent, Section


def test_a_stored_document_keeps_its_main_content_and_inputs(library):
    blocks = [Block("Feed the fox."), Block("A secret", quotable=False)]
    sections = [Section(["Zoo", "Foxes"], "foxes", blocks)]
    main = MainContent(sections, ["By Ann"], [LeftOut("Home", "menu")])
    page = {"content": "Home Foxes Feed the fox. A secret By Ann", "main": main}
    library.put({"/a": page | {"inputs": 2**63 - 1}, "/b": "plain"})
    stored = library.searcher.document("http://site.test/a")
    assert (stored.main, stored.inputs) == (MainContent(sections, ["By Ann"]), 2**63 - 1)
    assert stored.first("content") == page["content"]
    assert library.searcher.document("http://site.test/b").main is None
    assert dict(library.folder.reader().inputs()) == {stored.id: 2**63 - 1, "http://site.test/b": 0}
