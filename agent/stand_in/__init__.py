"""The offline stand-in: a few rules in a model's place, behind the real `openai` client.

It sees only the request, so the window and the search results decide its answers. It shows how memory behaves, and
says nothing about how well a real model would do.
"""

from .transport import stand_in_client

__all__ = ["stand_in_client"]
