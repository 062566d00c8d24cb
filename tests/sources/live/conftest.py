from tests.servers.fixtures import bluesky, clock, feed, jetstream, mastodon, x  # noqa: F401
