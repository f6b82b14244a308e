import asyncio
import subprocess
import sys

import pytest

pytest.importorskip("pygls")
from lsprotocol import types
from pygls.lsp.client import LanguageClient


class Editor(LanguageClient):
    def __init__(self, uri):
        super().__init__("editor", "1")
        self.uri, self.version, self.published = uri, 0, asyncio.Queue()

        @self.feature(types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)
        def published(params):
            self.published.put_nowait(params)

    async def server_exit(self, server):
        self.status = server.returncode

    def type(self, text):
        self.version += 1
        self.text_document_did_change(
            types.DidChangeTextDocumentParams(
                types.VersionedTextDocumentIdentifier(self.version, self.uri),
                [types.TextDocumentContentChangeWholeDocument(text)],
            )
        )

    def at(self, line, character):
        return {
            "text_document": types.TextDocumentIdentifier(self.uri),
            "position": types.Position(line, character),
        }


def ends(found):
    return found.start.line, found.start.character, found.end.line, found.end.character


async def edit(folder):
    editor = Editor((folder / "a spec.sl").as_uri())
    await editor.start_io(sys.executable, "-m", "slang", "lsp")
    await editor.initialize_async(types.InitializeParams(types.ClientCapabilities()))
    editor.initialized(types.InitializedParams())

    # The face is one character and two UTF-16 units. A form feed ends no line.
    text = 'data("rows.csv") # \f\r\n`😀` ~ wieght | lm\r\n'
    editor.text_document_did_open(
        types.DidOpenTextDocumentParams(types.TextDocumentItem(editor.uri, "slang", 0, text))
    )
    (error,) = (await editor.published.get()).diagnostics
    assert ends(error.range) == (1, 7, 1, 13)
    assert "Did you mean `weight`?" in error.message

    item, *_ = (await editor.text_document_completion_async(types.CompletionParams(**editor.at(1, 8)))).items
    assert (item.text_edit.new_text, ends(item.text_edit.range)) == ("weight", (1, 7, 1, 8))
    hover = await editor.text_document_hover_async(types.HoverParams(**editor.at(1, 17)))
    assert hover.contents.value.startswith("lm(")
    assert ends(hover.range) == (1, 16, 1, 18)

    good = 'data("rows.csv")\nfit <- `😀` ~ weight | knn(k=2) | cv(2)\nwrite(scores(fit), "out.csv")'
    for end in range(len(good) - 9, len(good) + 1):
        editor.type(good[:end])
    published = await editor.published.get()
    assert published.version == editor.version
    assert not [each for each in published.diagnostics if each.severity == types.DiagnosticSeverity.Error]
    signature = await editor.text_document_signature_help_async(types.SignatureHelpParams(**editor.at(1, 29)))
    assert signature.signatures[0].label.startswith("knn(k=5")

    await editor.shutdown_async(None)
    editor.exit(None)
    await editor.stop()
    assert editor.status == 0


def test_a_client_gets_diagnostics_completion_and_hover(tmp_path, monkeypatch):
    folder, cache = tmp_path / "my specs", tmp_path / "cache"
    folder.mkdir()
    monkeypatch.setenv("SLANG_CACHE", str(cache))
    (folder / "rows.csv").write_text(
        "😀,weight\n" + "".join(f"{n % 7}.5,{n % 5}\n" for n in range(20)), "utf-8"
    )
    asyncio.run(asyncio.wait_for(edit(folder), 60))
    assert [each.name for each in folder.iterdir()] == ["rows.csv"]
    assert not cache.exists()


def test_without_pygls_it_says_what_to_install():
    code = "import sys; sys.modules['pygls'] = None; from slang.cli import main; main()"
    done = subprocess.run([sys.executable, "-c", code, "lsp"], capture_output=True, text=True, timeout=60)
    assert done.returncode == 2
    assert 'pip install ".[lsp]"' in done.stderr
