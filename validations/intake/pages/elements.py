"""Sets of HTML element names, and markers shared by the page parsers."""

HEADING_LEVELS = {f"h{level}": level for level in range(1, 7)}
TERM_ELEMENTS = {"summary", "dt"}
BLOCK_ELEMENTS = {
    *("address", "article", "aside", "blockquote", "caption", "center", "dd", "details", "div", "dl"),
    *("fieldset", "figcaption", "figure", "footer", "form", "header", "hgroup", "hr", "legend", "li", "main"),
    *("ol", "p", "pre", "section", "table", "tbody", "td", "tfoot", "th", "thead", "tr", "ul"),
    *HEADING_LEVELS,
    *TERM_ELEMENTS,
}
VOID_ELEMENTS = {"br", "hr", "img", "wbr"}
HTML_ELEMENTS = {
    *BLOCK_ELEMENTS,
    *VOID_ELEMENTS,
    *("a", "abbr", "audio", "b", "bdi", "bdo", "big", "body", "button", "canvas", "cite", "code", "col"),
    *(
        "colgroup",
        "data",
        "del",
        "dfn",
        "dialog",
        "em",
        "font",
        "head",
        "html",
        "i",
        "iframe",
        "input",
        "ins",
    ),
    *("kbd", "label", "mark", "nav", "nobr", "noscript", "object", "option", "picture", "q", "rp", "rt"),
    *("ruby", "s", "samp", "script", "select", "small", "span", "strike", "strong", "style", "sub", "sup"),
    *("svg", "template", "textarea", "time", "title", "tt", "u", "var", "video"),
    *("math", "annotation", "mfrac", "mi", "mn", "mo", "mrow", "msqrt", "msub", "msup", "mtext", "semantics"),
}

# Unicode noncharacters replace the literal spaces and tabs that HTML would collapse.
PROTECT_SPACES = str.maketrans(" \t", "\ufdd1\ufdd2")
RESTORE_SPACES = str.maketrans("\ufdd1\ufdd2", " \t")
# Attributes that mark an accordion's question and answer, whatever the page's markup.
QUESTION_ATTRIBUTE = "data-faq-question"
ANSWER_ATTRIBUTE = "data-faq-answer"
