"""This module is the language server. It reads data off the event loop, and never fits or writes."""

from __future__ import annotations

import asyncio
import re
import sys
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from slang.core.version import __version__
from slang.editor.completion import Suggestion, complete
from slang.editor.hints import hover_at, signature_at
from slang.editor.surroundings import Surroundings
from slang.reports.output import Diagnostic, position
from slang.session.session import Session

PAUSE_SECONDS = 0.25
_KINDS = {
    "column": types.CompletionItemKind.Field,
    "binding": types.CompletionItemKind.Variable,
    "label": types.CompletionItemKind.Variable,
    "parameter": types.CompletionItemKind.Property,
    "word": types.CompletionItemKind.Value,
    "data": types.CompletionItemKind.Module,
    "file": types.CompletionItemKind.File,
    "folder": types.CompletionItemKind.Folder,
}


@dataclass(frozen=True)
class Document:
    """A document is one version of a text, with its line ends as newlines.

    pygls would also break lines at form feeds and the like, which neither slang nor the protocol does.
    """

    text: str
    folder: Path
    codec: PositionCodec

    def offset(self, place: types.Position) -> int:
        lines = self.text.split("\n")
        if place.line >= len(lines):
            return len(self.text)
        line = lines[place.line]
        within = types.Position(0, min(place.character, self.codec.client_num_units(line)))
        column = self.codec.position_from_client_units([line], within).character
        return sum(len(each) + 1 for each in lines[: place.line]) + column

    def place(self, line: int, column: int) -> types.Position:
        """Return the protocol's position for slang's line and column, which count characters from 1."""
        before = self.text.split("\n")[line - 1][: column - 1]
        return types.Position(line - 1, self.codec.client_num_units(before))

    def range(self, start: int, end: int) -> types.Range:
        return types.Range(*(self.place(*position(self.text, offset)) for offset in (start, end)))

    def diagnostics(self) -> list[types.Diagnostic]:
        output = Session(self.folder, connects=False).run(self.text, mode="check")
        found = [self._error(error) for error in output.errors]
        for section in output.sections:
            line = types.Range(self.place(section.line, 1), self.place(section.line, len(self.text) + 1))
            severity = types.DiagnosticSeverity.Information
            found += [types.Diagnostic(line, note, severity, source="slang") for note in section.notes]
        return found

    def _error(self, error: Diagnostic) -> types.Diagnostic:
        start = self.place(error.line or 1, error.column or 1)
        end = self.place(error.end_line or 1, error.end_column or 1)
        message = "\n".join(filter(None, [error.message, error.hint]))
        return types.Diagnostic(
            types.Range(start, end), message, types.DiagnosticSeverity.Error, source="slang"
        )


class Server(LanguageServer):
    """The server keeps each open document's context, and checks it when typing pauses."""

    def __init__(self) -> None:
        super().__init__("slang", __version__, text_document_sync_kind=types.TextDocumentSyncKind.Full)
        self.checks: dict[str, asyncio.Task[None]] = {}
        self.known: dict[str, Surroundings] = {}
        self.checking = asyncio.Lock()
        self.was_shut_down = False

    def document(self, uri: str) -> Document:
        text = re.sub(r"\r\n?", "\n", self.workspace.get_text_document(uri).source)
        path = to_fs_path(uri) if uri.startswith("file:") else None
        folder = Path(path).parent if path else Path(self.workspace.root_path or "")
        return Document(text, folder, self.workspace.position_codec)

    def surroundings(self, uri: str) -> Surroundings:
        return self.known.setdefault(uri, Surroundings(self.document(uri).folder))

    def check_soon(self, uri: str) -> None:
        if waiting := self.checks.get(uri):
            waiting.cancel()
        self.checks[uri] = asyncio.create_task(self._check(uri))

    async def _check(self, uri: str) -> None:
        await asyncio.sleep(PAUSE_SECONDS)
        document, version = self.document(uri), self.workspace.get_text_document(uri).version
        # A thread cannot be cancelled, so the next check waits for it rather than read the data beside it.
        await self.checking.acquire()
        work = asyncio.get_running_loop().run_in_executor(None, document.diagnostics)
        work.add_done_callback(lambda _: self.checking.release())
        found = await asyncio.shield(work)
        self.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, found, version))


def serve() -> int:
    server = Server()

    @server.feature(types.TEXT_DOCUMENT_DID_OPEN)
    @server.feature(types.TEXT_DOCUMENT_DID_CHANGE)
    def changed(params: types.DidChangeTextDocumentParams) -> None:
        server.check_soon(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_SAVE)
    def saved(params: types.DidSaveTextDocumentParams) -> None:
        server.known.pop(params.text_document.uri, None)
        server.check_soon(params.text_document.uri)

    @server.feature(types.TEXT_DOCUMENT_DID_CLOSE)
    def closed(params: types.DidCloseTextDocumentParams) -> None:
        uri = params.text_document.uri
        server.known.pop(uri, None)
        if waiting := server.checks.pop(uri, None):
            waiting.cancel()
        server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, []))

    @server.feature(types.TEXT_DOCUMENT_COMPLETION, types.CompletionOptions(trigger_characters=list('$"`/(')))
    async def completion(params: types.CompletionParams) -> types.CompletionList:
        uri = params.text_document.uri
        document = server.document(uri)
        offset = document.offset(params.position)
        found = await asyncio.to_thread(complete, document.text, offset, server.surroundings(uri))
        typed = document.range(found[0].start if found else offset, offset)
        return types.CompletionList(
            is_incomplete=True, items=[_item(*each, typed) for each in enumerate(found)]
        )

    @server.feature(types.TEXT_DOCUMENT_HOVER)
    async def hover(params: types.HoverParams) -> types.Hover | None:
        uri = params.text_document.uri
        document = server.document(uri)
        offset = document.offset(params.position)
        if found := await asyncio.to_thread(hover_at, document.text, offset, server.surroundings(uri)):
            return types.Hover(
                types.MarkupContent(types.MarkupKind.PlainText, found[0]), document.range(*found[1])
            )
        return None

    @server.feature(types.TEXT_DOCUMENT_SIGNATURE_HELP, types.SignatureHelpOptions(["(", ",", "="]))
    async def signature(params: types.SignatureHelpParams) -> types.SignatureHelp | None:
        document = server.document(params.text_document.uri)
        found = await asyncio.to_thread(signature_at, document.text, document.offset(params.position))
        if found is None:
            return None
        label = f"{found.name}({', '.join(found.params)})"
        parameters = [types.ParameterInformation(each) for each in found.params]
        shown = types.SignatureInformation(label, found.doc, parameters)
        return types.SignatureHelp([shown], 0, found.current)

    @server.feature(types.SHUTDOWN)
    def shutdown(params: None) -> None:
        server.was_shut_down = True

    # What a library prints must not land in the protocol's stream.
    protocol, sys.stdout = sys.stdout, sys.stderr
    server.start_io(sys.stdin.buffer, protocol.buffer)
    return 0 if server.was_shut_down else 1


def _item(rank: int, found: Suggestion, typed: types.Range) -> types.CompletionItem:
    return types.CompletionItem(
        found.name,
        kind=_KINDS.get(found.kind, types.CompletionItemKind.Function),
        detail=found.detail or None,
        sort_text=f"{rank:04}",
        filter_text=found.name,
        text_edit=types.TextEdit(typed, found.text),
    )
