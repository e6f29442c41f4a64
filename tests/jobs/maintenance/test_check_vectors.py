"""Search by meaning survives `check -restore`."""

import pytest

from tests.support.web import page

pytest.importorskip("huggingface_hub")


@pytest.mark.slow
def test_damaged_vectors_are_named_and_mended(nutchpy, serve):
    site = serve({"/": page("Credentials and MFA", "Locked out? Get a new login at the portal.")})
    nutchpy.seed(site.url())
    nutchpy.crawl("-depth", 1, "-semantic")
    for pattern in ("vectors/*.arrow", "vectors/manifest.json", "*.seg"):
        (path,) = (nutchpy.folder / "crawl/index").glob(pattern)
        path.write_bytes(path.read_bytes()[:20])
        assert "crawl/index" in nutchpy("check", status=255).stdout
        nutchpy("check", "-restore")
        nutchpy("check")
        assert site.url() in nutchpy("search", "I forgot my password").stdout
