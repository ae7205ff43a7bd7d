"""A light copy of matplotlib's font. Embedding the whole font in a PDF takes longer than all the rest of a figure."""

import atexit
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

WHOLE = "DejaVu Sans"
_LIGHT = "EvenhandSans"
_CHARACTERS = "".join(map(chr, range(0x20, 0x7F))) + "±×−–…†↑↓→ηλ₁₂"
_OWN_NAMES = (1, 4, 6, 16)  # The entries of a font's table of names that say what it is called.


@cache
def font_families() -> list[str]:
    """Return the light font, and the whole one for any character that it lacks. Their letters are the same."""
    from fontTools import subset
    from matplotlib import font_manager

    options = subset.Options(hinting=False, legacy_kern=True, notdef_outline=True)
    options.drop_tables += ["FFTM", "GDEF", "GPOS", "GSUB", "MATH"]
    folder = TemporaryDirectory(ignore_cleanup_errors=True)
    atexit.register(folder.cleanup)
    path = Path(folder.name, "light.ttf")
    with subset.load_font(str(font_manager.findfont(WHOLE)), options, dontLoadGlyphNames=True) as font:
        subsetter = subset.Subsetter(options)
        subsetter.populate(text=_CHARACTERS)
        subsetter.subset(font)
        for record in font["name"].names:
            if record.nameID in _OWN_NAMES:
                record.string = _LIGHT
        font.save(path)
    font_manager.fontManager.addfont(path)
    return [_LIGHT, WHOLE]
