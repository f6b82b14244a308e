"""This module highlights specs for Pygments. Like the grammar, it knows no model by name."""

from typing import ClassVar

from pygments.lexer import RegexLexer
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

_NAME = r"(?:[^\W\d]|\.(?=[\w.]))[\w.]*+"


class SlangLexer(RegexLexer):
    """This lexer accepts any text, because the REPL highlights lines that are still being typed."""

    name = "slang"
    aliases = ("slang-ml", "slang")
    filenames = ("*.sl",)
    mimetypes = ("text/x-slang",)

    tokens: ClassVar = {
        "root": [
            (r"\s+", Whitespace),
            (r"#.*", Comment.Single),
            (r'"(?:[^"\\\n]|\\.?)*+"?', String.Double),
            (r"'(?:[^'\\\n]|\\.?)*+'?", String.Single),
            (r"`[^`\n]*`?", Name.Variable),
            (r"(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?L?", Number),
            (r"(?:TRUE|FALSE|NA|Inf)(?![\w.])", Keyword.Constant),
            (_NAME + r"(?=[ \t]*\()", Name.Function),
            (_NAME + r"(?=[ \t]*=(?!=))", Name.Attribute),
            (_NAME, Name),
            (r"\|>|%>%|<-|~|\|(?!\|)", Keyword),
            (r"%\w*%|%/%|\|\||&&?|[<>=!]=?|[-+*/^:$.?]", Operator),
            (r"[()\[\],;]", Punctuation),
            (r".", Text),
        ]
    }
