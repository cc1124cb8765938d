"""What a Redis holds, in a form that can be compared."""

import redis


def lasting_keys(url, prefix=""):
    """Those with a short time to live, such as a camera's latest result, go by themselves."""
    with redis.Redis.from_url(url) as client:
        # The order of a hash's dump can change when it is read.
        return {
            key: client.hgetall(key) if client.type(key) == b"hash" else client.dump(key)
            for key in client.scan_iter(f"{prefix}*")
            if client.ttl(key) == -1 or client.ttl(key) > 60
            if not key.endswith(b":replicated")
        }
