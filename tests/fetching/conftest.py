from tests.support.fetch_fixtures import client, fetcher, no_proxies, wire

__all__ = ["client", "fetcher", "no_proxies", "wire"]
