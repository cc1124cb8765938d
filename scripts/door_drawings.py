"""The drawings of the guide "Count a shop's door", as SVG."""

_INK, _CAMERA, _LINE = "#17202b", "#0b6bcb", "#ffd60a"


def _svg(width, height, *parts):
    size = f'width="{width}" height="{height}" viewBox="0 0 {width} {height}"'
    font = f'font-family="sans-serif" font-size="15" fill="{_INK}"'
    return "\n".join(
        [f'<svg xmlns="http://www.w3.org/2000/svg" {size} {font}>', *parts, "</svg>\n"]
    )


def _box(x, y, width, height, colour, radius=0):
    return (
        f'<rect x="{x}" y="{y}" width="{width}" height="{height}" rx="{radius}" fill="{colour}"/>'
    )


def _disc(x, y, radius, colour):
    return f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{colour}"/>'


def _stroke(path, colour, width=1.5):
    ends = 'stroke-linecap="round" stroke-linejoin="round"'
    return f'<path d="{path}" fill="none" stroke="{colour}" stroke-width="{width}" {ends}/>'


def _text(x, y, words, anchor="middle"):
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{words}</text>'


def _entrance():
    """The floor inside a door, from above, at 640 by 400. The door is at the top."""
    tiles = "".join([*(f"M{x} 60V400" for x in range(0, 640, 80)), "M0 140H640M0 220H640"])
    return [
        _box(0, 0, 640, 400, "#ddd5c7"),
        _stroke(f"{tiles}M0 300H640M0 380H640", "#c8bfae", 2),
        _box(0, 0, 640, 60, "#8b949f"),
        _box(190, 0, 260, 60, "#c5d3de"),
        _box(190, 52, 260, 8, "#6f7a86"),
        _box(210, 72, 220, 84, "#59636f", 6),
        *(_box(x, 60, 84, 340, "#9a7250") for x in (0, 556)),
        *(
            _box(x, 76 + 54 * n, 60, 42, ("#d9a441", "#5f9e8f", "#c96a5a")[(n + x) % 3], 4)
            for x in (12, 568)
            for n in range(6)
        ),
    ]


def entrance():
    return _svg(640, 400, *_entrance())


def _from_the_side(x, coat):
    return [
        _stroke(f"M{x} 262l-10 44M{x} 262l12 44", "#3c4757", 9),
        _box(x - 12, 208, 24, 58, coat, 10),
        _disc(x, 196, 10, "#4a3426"),
    ]


def _from_above(x, y, coat):
    return [_box(x - 46, y - 20, 92, 44, coat, 22), _disc(x, y, 22, "#4a3426")]


def mounting():
    side = [
        f'<path d="M232 84L62 230V310H352Z" fill="{_CAMERA}" opacity=".14"/>',
        _stroke("M20 311H400M62 66H400M62 66V150", "#6f7a86", 5),
        _stroke("M62 154V308", "#a9c4d9", 4),
        *_from_the_side(140, "#c96a5a"),
        *_from_the_side(250, "#5f9e8f"),
        _box(217, 68, 30, 9, _CAMERA, 2),
        _disc(232, 79, 10, _CAMERA),
        _stroke("M388 76V302M382 76h12M382 302h12M62 50H232M62 44v12M232 44v12", _INK),
        _text(380, 150, "2.5 to 4 m", "end"),
        _text(147, 40, "1 to 2 m"),
        _text(62, 336, "The door"),
        _text(250, 336, "From the side"),
    ]
    above = [
        '<g transform="translate(436 64) scale(.62)">',
        *_entrance(),
        *_from_above(260, 130, "#c96a5a"),
        *_from_above(410, 320, "#5f9e8f"),
        _stroke("M60 222H580M320 222v52m-14-16l14 16 14-16", _LINE, 7),
        "</g>",
        _text(634, 52, "The door"),
        _text(634, 336, "What the camera sees, with the line"),
    ]
    return _svg(852, 356, _box(0, 0, 852, 356, "#fff", 8), *side, *above)
