"""The prompt in a terminal."""

import threading
from collections.abc import Iterator, Sequence

from platformdirs import user_state_path
from prompt_toolkit import PromptSession
from prompt_toolkit.application import get_app
from prompt_toolkit.completion import CompleteEvent, Completer, Completion
from prompt_toolkit.document import Document
from prompt_toolkit.filters import Condition, is_searching
from prompt_toolkit.formatted_text import StyleAndTextTuples
from prompt_toolkit.history import FileHistory, History, InMemoryHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.lexers import PygmentsLexer
from prompt_toolkit.styles import Style

from revlite.errors import Source
from revlite.shell.lexer import RevLexer
from revlite.shell.session import Session

# The terminal's own colours suit both light and dark backgrounds.
STYLE = {
    "pygments.keyword": "ansimagenta",
    "pygments.keyword.constant": "ansicyan",
    "pygments.name.function": "ansiblue",
    "pygments.literal.number": "ansicyan",
    "pygments.literal.string": "ansigreen",
    "pygments.operator.word": "bold",
    "pygments.comment": "ansibrightblack",
    "pygments.error": "ansired underline",
    "bottom-toolbar": "noreverse ansibrightblack",
    "current": "ansidefault bold",
}


def run_prompt(session: Session, first: Sequence[Source]) -> None:
    """Run the `first` sources, then what the user types, until Ctrl-D."""
    for source in first:
        if not _run(session, source):
            break
    reader: PromptSession[str] = PromptSession(
        "> ",
        multiline=True,
        prompt_continuation="+ ",
        lexer=PygmentsLexer(RevLexer),
        style=Style.from_dict(STYLE),
        include_default_pygments_style=False,
        history=_history(session),
        completer=_Completer(session),
        complete_while_typing=False,
        key_bindings=_keys(),
        bottom_toolbar=lambda: _signature_bar(session, reader.default_buffer.document.text_before_cursor),
    )

    def load() -> None:
        session.load()
        reader.app.invalidate()  # for the signature bar

    loader = threading.Thread(target=load)
    reader.app.after_render += lambda _: None if loader.ident else loader.start()
    while True:
        try:
            _run(session, Source("<prompt>", reader.prompt()))
        except KeyboardInterrupt:
            continue
        except EOFError:
            return


def _run(session: Session, source: Source) -> bool:
    try:
        with session.sink.answering():
            worked = session.run(source)
    except KeyboardInterrupt:
        session.sink.note("Interrupted.")
        return False
    return worked or session.keep_going


def _history(session: Session) -> History:
    try:
        path = user_state_path("revlite", ensure_exists=True) / "history"
        path.open("a").close()
    except OSError as error:
        session.sink.note(f"The history cannot be kept: {error}")
        return InMemoryHistory()
    return FileHistory(path)


def _keys() -> KeyBindings:
    keys = KeyBindings()

    @keys.add("enter", filter=~is_searching)
    def enter(event: KeyPressEvent) -> None:
        from revlite.syntax.parser import is_complete

        buffer = event.current_buffer
        if buffer.complete_state and buffer.complete_state.current_completion:
            buffer.apply_completion(buffer.complete_state.current_completion)
        elif is_complete(buffer.text):
            buffer.validate_and_handle()
        else:
            buffer.insert_text("\n")

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @Condition
    def at_line_start() -> bool:
        return not get_app().current_buffer.document.current_line_before_cursor.strip()

    @keys.add("tab", filter=at_line_start)
    def indent(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("    ")

    return keys


class _Completer(Completer):
    def __init__(self, session: Session) -> None:
        self.session = session

    def get_completions(self, document: Document, _: CompleteEvent) -> Iterator[Completion]:
        workspace = self.session.load()
        from revlite.shell.completion import complete

        typed, candidates = complete(workspace, document.text_before_cursor)
        for text, detail in candidates.items():
            yield Completion(text, -len(typed), display_meta=detail)


def _signature_bar(session: Session, text: str) -> StyleAndTextTuples:
    if not session.loaded or "(" not in text:
        return []
    from revlite.shell.completion import signature

    parts = signature(session.loaded, text, get_app().output.get_size().columns)
    return [("class:current" if is_current else "", part) for part, is_current in parts]
