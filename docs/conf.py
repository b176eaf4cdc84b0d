"""Sphinx settings for `make site`."""

import os

import regex
from babel import Locale
from sphinx.search.en import SearchEnglish

from wordbyword.teaching.edition import editions

edition = os.environ.get("EDITION", "en")
language = "zh_CN" if edition == "zh" else edition
html_search_language = "en"  # which is the class below, for every edition
html_context = {
    "edition": edition,
    "editions": {e: Locale.parse(e).display_name for e in editions()},
}
templates_path = ["templates"]

project = html_title = "Word by Word"
author = "the wordbyword contributors"
copyright = "2027, the wordbyword contributors. MIT licence"
extensions = ["myst_nb", "sphinx-mathjax-offline"]
exclude_patterns = ["**/.ipynb_checkpoints"]
html_theme = "sphinx_book_theme"
html_theme_options = {
    "use_download_button": False,
    "navbar_persistent": [],
    "article_header_end": ["editions.html", "article-header-buttons.html"],
}
html_static_path = ["static"]
html_css_files = ["site.css"]
myst_enable_extensions = ["dollarmath"]
myst_heading_anchors = 3
nb_execution_mode = "off"
nb_render_markdown_format = "myst"


class SearchWithChinese(SearchEnglish):
    """Chinese has no spaces, so it is found by its characters and by each pair of neighbours."""

    js_splitter_code = r"""
    var splitQuery = (query) => query
      .split(/(\p{Script=Han}+)|[^\p{Letter}\p{Number}_]+/u)
      .filter(Boolean)
      .flatMap((word) => /^\p{Script=Han}{3,}$/u.test(word)
        ? [...word].slice(1).map((second, at) => [...word][at] + second) : [word]);
    """

    def split(self, input):
        pairs = regex.findall(r"\p{Han}{2}", input, overlapped=True)
        return super().split(regex.sub(r"\p{Han}", r" \g<0> ", input)) + pairs


def setup(app):
    app.add_search_language(SearchWithChinese)
