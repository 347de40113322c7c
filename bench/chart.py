"""Draws the races' results as SVG."""

from html import escape

WIDTH, LABEL_WIDTH, LONGEST_BAR, ROW_HEIGHT = 640, 130, 440, 20


def bar_chart(title: str, groups: dict[str, dict[str, float]]) -> str:
    """A bar for each ratio. Each group is scaled to its own longest bar, and a line marks the peer's 1x."""
    shapes, y = [f'<text x="12" y="24" font-size="15" font-weight="bold">{escape(title)}</text>'], 30
    for heading, ratios in groups.items():
        y += ROW_HEIGHT + 6
        shapes.append(f'<text x="12" y="{y}" font-weight="bold">{escape(heading)}</text>')
        scale, top = LONGEST_BAR / max(1, *ratios.values()), y + 4
        for label, ratio in ratios.items():
            y += ROW_HEIGHT
            shapes += [
                f'<text x="{LABEL_WIDTH - 8}" y="{y}" text-anchor="end">{escape(label)}</text>',
                f'<rect x="{LABEL_WIDTH}" y="{y - 12}" width="{ratio * scale:.0f}" height="15" fill="#3b7dd8"/>',
                f'<text x="{LABEL_WIDTH + ratio * scale + 6:.0f}" y="{y}">{ratio:.1f}x</text>',
            ]
        shapes.append(f'<path d="M{LABEL_WIDTH + scale:.0f} {top}V{y + 7}" stroke="#222"/>')
    size = f'width="{WIDTH}" height="{y + 18}"'
    head = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="13" fill="#222">'
    return "\n".join([head, f'<rect {size} fill="#fff"/>', *shapes, "</svg>\n"])
