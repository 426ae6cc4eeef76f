"""A verdict for every recall question: was the fact in the prompt, searched for, found and used?"""

from .judge import RecallJudge
from .settings import DiagnosisSettings

__all__ = ["DiagnosisSettings", "RecallJudge"]
