"""What a node says of itself on /diagnostics."""

from dataclasses import dataclass, field

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue

OK, WARN, ERROR, STALE = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR, DiagnosticStatus.STALE


@dataclass(frozen=True)
class Health:
    level: bytes
    state: str  # a few fixed words, for people and programs to match
    detail: str = ""
    values: dict[str, object] = field(default_factory=dict)

    @property
    def message(self) -> str:
        return f"{self.state}: {self.detail}" if self.detail else self.state

    def to_status(self, name: str, hardware: str) -> DiagnosticStatus:
        values = [KeyValue(key=key, value=str(value)) for key, value in self.values.items()]
        return DiagnosticStatus(level=self.level, name=name, message=self.message, hardware_id=hardware, values=values)
