"""Tells which parts of a URL's path and query may be secret."""

import re

_SECRET_WORD = re.compile(r"(?i)pass|pwd|token|secret|key|auth")
_INNOCENT_WORD = re.compile(
    r"(?i)passage|passenger|(by|com|over|under)pass(?!w)|key(frame|note)|(hoc|mon|tur)key|authority"
)
# A shorter name is too short for a key. A longer one is shown only if it reads as words.
_KEY_LENGTH = 16
# With a vowel, and without five consonants in a row.
_WORD = r"(?=[a-z]*[aeiouy])(?![a-z]*[b-df-hj-np-tv-xz]{5})[a-z]{3,14}"
_TERM = r"(?:h26[45]|mjpe?g|mp4|m3u8|rtsp|hls|[nd]vr|ptz|[hs]d|ch|ip|\d{3,4}(?:p|x\d{3,4}))"
_PIECE = re.compile(rf"(?:(?:{_TERM}|{_WORD}|[a-z](?=\d*$))\d{{0,3}}|\d{{1,4}})")
_HARMLESS_PARAMETER = re.compile(
    r"(?i)(action|audio|camera|ch|chn|channel|codec|compression|fps|profile|proto|quality"
    r"|resolution|stream|streamid|streamprofile|streamtype|subtype|trackid|transport|transportmode"
    r"|type|unicast|video|videocodec)=(\d{1,4}|(?=\w{1,12}$)[a-z]+(_?\d{1,3})?|\d{3,4}x\d{3,4})"
    r"|enableSrtp"
)


def is_harmless_query(query: str) -> bool:
    return not query or all(map(_HARMLESS_PARAMETER.fullmatch, query.split("&")))


def may_be_secret(segment: str) -> bool:
    name = re.sub(r"\.\w{1,5}$", "", segment)
    if _SECRET_WORD.search(_INNOCENT_WORD.sub("-", segment)):
        return True
    if re.search(r"[=&;:%]", segment):
        return not all(map(_HARMLESS_PARAMETER.fullmatch, re.split(r"[&;_]", name)))
    return len(name) >= _KEY_LENGTH and not _reads_as_words(name)


def _reads_as_words(name: str) -> bool:
    """True for `h264Preview_01_main` and `front-door-left`, and not for random characters."""
    pieces = re.split(r"[-_. ]+|(?<=[a-z\d])(?=[A-Z][a-z]{2})", name)
    if len(pieces) > 3 and len({*map(len, pieces)}) == 1:
        # Streaming services give keys in even groups, and these are short enough to pass for words.
        return False
    is_one_case = all(each[1:] == each[1:].lower() or each.isupper() for each in pieces)
    has_word = any(re.fullmatch(r"[A-Za-z]{4,}\d{0,3}", each) for each in pieces)
    return is_one_case and has_word and all(_PIECE.fullmatch(each.lower()) for each in pieces)
