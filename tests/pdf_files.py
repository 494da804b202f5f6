"""Small PDFs, written out by hand so that every position in them is known."""

FONTS = {"F": "Helvetica", "B": "Helvetica-Bold", "I": "Times-Italic", "C": "Courier"}


def text(words, x=72, y=700, font="F", size=10):
    return f"BT /{font} {size} Tf {x} {y} Td ({words}) Tj ET\n"


def stream(content, entries=""):
    return f"<< {entries} /Length {len(content)} >>\nstream\n{content}\nendstream"


def write_pdf(
    path,
    *contents,
    page="/MediaBox [0 0 600 800]",
    objects=(),
    catalog="",
    trailer="",
    pages="",
    resources="",
):
    """One page for each content stream. `objects` are numbered from 4; 3 is the resources.

    `pages` is what the pages inherit, which may be their /Resources.
    """
    fonts = "".join(
        f"/{key} << /Type /Font /Subtype /Type1 /BaseFont /{name} >>" for key, name in FONTS.items()
    )
    first = 4 + len(objects)
    kids = " ".join(f"{first + 2 * index} 0 R" for index in range(len(contents)))
    bodies = [
        f"<< /Type /Catalog /Pages 2 0 R {catalog} >>",
        f"<< /Type /Pages /Kids [{kids}] /Count {len(contents)} {pages} >>",
        f"<< /Font << {fonts} /X 4 0 R >> /XObject << /X 4 0 R >> {resources} >>",
        *objects,
    ]
    for content in contents:
        own = "" if "/Resources" in pages else "/Resources 3 0 R"
        links = f"/Parent 2 0 R {own} /Contents {len(bodies) + 2} 0 R"
        bodies += [f"<< /Type /Page {links} {page} >>", stream(content)]
    file, table = "%PDF-1.7\n", "0000000000 65535 f \n"
    for number, body in enumerate(bodies, 1):
        table += f"{len(file):010d} 00000 n \n"
        file += f"{number} 0 obj\n{body}\nendobj\n"
    size = len(bodies) + 1
    end = f"trailer\n<< /Size {size} /Root 1 0 R {trailer} >>\nstartxref\n{len(file)}\n%%EOF\n"
    path.write_bytes(f"{file}xref\n0 {size}\n{table}{end}".encode("latin-1"))
    return path


def mapped_font(characters, name="Helvetica"):
    """Objects 4 and 5: the font /X, whose glyphs for these characters claim to be other text."""
    pairs = " ".join(
        f"<{ord(glyph):02x}> <{claim.encode('utf-16-be').hex()}>"
        for glyph, claim in characters.items()
    )
    return [
        f"<< /Type /Font /Subtype /Type1 /BaseFont /{name} /ToUnicode 5 0 R >>",
        stream(f"begincmap {len(characters)} beginbfchar {pairs} endbfchar endcmap"),
    ]


def image(picture):
    entries = f"/Subtype /Image /Width {picture.width} /Height {picture.height}"
    return stream(
        picture.tobytes().decode("latin-1"),
        f"{entries} /ColorSpace /DeviceGray /BitsPerComponent 8",
    )
