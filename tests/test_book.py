"""The check that `make book` makes of its own pages."""

from book.links import faults


def test_a_dead_link_and_a_picture_with_no_text_are_found(tmp_path):
    (site := tmp_path / "site").mkdir()
    for name in ("site/a b.png", "outside.txt"):
        (tmp_path / name).touch()
    (site / "other.html").write_text('<p id="here">Text</p>')
    sound = ["other.html#here", "#", "a%20b.png?v=1", "https://example.org/never-visited"]
    dead = ["gone.html", "other.html#gone", "#gone", "../outside.txt", "."]
    links = "".join(f'<a href="{link}">link</a>' for link in sound + dead)
    pictures = '<img src="a%20b.png" alt="A curve."><img src="a%20b.png" alt="a%20b.png">'
    (site / "page.html").write_text(f"<p>{links}{pictures}</p>")

    expected = [f"page.html has a dead link to {link}" for link in dead]
    assert faults(site) == [*expected, "page.html has no alt text for a%20b.png"]
