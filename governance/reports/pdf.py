"""Pages as PDF, with the `pdf` extra."""

import logging
import re

from governance.errors import InputError


def convert(page: str) -> bytes:
    """Only what the page itself holds is drawn, so no template can make this read a file or a URL."""
    try:
        import weasyprint
    except (ImportError, OSError):  # the second, when a system library is missing
        raise InputError(
            "PDF needs WeasyPrint and the system's Pango library. Run: pip install 'model-governance[pdf]', or print "
            "the HTML report from a browser."
        ) from None
    logging.getLogger("weasyprint").setLevel(logging.ERROR)  # it warns of each style that only browsers know
    marks = "".join(re.findall(r"<style>.*?</style>", page, re.DOTALL)[:1])  # it styles each SVG on its own
    page = re.sub(r"<svg [^>]*>", lambda tag: tag[0] + marks, page)
    document = weasyprint.HTML(string=page, url_fetcher=weasyprint.URLFetcher(allowed_protocols={"data"}))
    return bytes(document.write_pdf())
