"""What the app tells a screen or a dialog."""

from playground.engine.events import Event


class Listening:
    def take(self, event: Event) -> None:
        """Called with each event of the open session."""

    def keep_typing(self) -> None:
        """Called as the user leaves the session."""
