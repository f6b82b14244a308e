import random

from pygments.token import Comment, Error, Keyword, Name, Number, Operator, String

from slang.syntax.lexer import SlangLexer


def test_tokens():
    source = 'fit <- 收入 ~ . - `a b` + x.1 | rf(n.trees=2e3, a==TRUE) |> f("#\\"") # why'
    kinds = {text: kind for kind, text in SlangLexer().get_tokens(source)}
    expected = {
        "<-": Keyword,
        "|": Keyword,
        "|>": Keyword,
        "收入": Name,
        "x.1": Name,
        "a": Name,
        ".": Operator,
    }
    expected |= {"`a b`": Name.Variable, "rf": Name.Function, "n.trees": Name.Attribute, "2e3": Number}
    expected |= {"TRUE": Keyword.Constant, '"#\\""': String.Double, "# why": Comment.Single}
    assert {text: kinds[text] for text in expected} == expected


def test_any_text_comes_back_whole():
    pick = random.Random(1)
    for _ in range(300):
        source = "".join(pick.choices("ab1.e\"'`\\#|>~%(= \n收@", k=20))
        tokens = list(SlangLexer().get_tokens_unprocessed(source))
        assert "".join(text for _, _, text in tokens) == source
        assert Error not in [kind for _, kind, _ in tokens]
