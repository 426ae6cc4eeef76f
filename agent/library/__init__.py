"""Memory of how to do things: skills after Voyager, and workflows after Agent Workflow Memory."""
