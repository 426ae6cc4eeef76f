"""What the libraries say to the model. Each request is one of these, followed by a JSON object."""

GIVES_UP = "FAILED:"

CHOOSE_SKILLS = """\
You decide whether stored Python functions already do a task.
Name one function that does all of it, or several in the order in which they run: the first takes the task's \
arguments, and each later one takes the result of the one before. If any new code is needed, name none.
Reply with JSON only: {"use": ["name", ...]} or {"use": []}."""

WRITE_SKILL = f"""\
You write one general Python function that does a task. Each example lists the arguments and then the expected result.
- Give it a new, descriptive name and a one-line docstring that says what it does.
- The library's functions are already defined. Call them where they help, and do not import or redefine them.
- It runs in a small interpreter with no files, network, environment or packages. You may import re, math, json, \
datetime, itertools, functools and collections. It lacks yield, global, import *, a function as re.sub's replacement, \
and methods taken from their class: write lambda s: s.lower(), not str.lower.
- Return only what JSON can hold. It is tested on more than the examples.
Reply with one fenced Python block. If you cannot, reply "{GIVES_UP}" and the reason."""

CHOOSE_WORKFLOW = """\
You decide whether a stored workflow fits a task. It fits if its steps, with other values for its placeholders, do \
all of the task and nothing else. The subject and the wording may differ.
Reply with JSON only: {"use": ["name"]} or {"use": []}."""

FILL_WORKFLOW = """\
You fill in a workflow's placeholders for a new task. The example shows how they were filled for an earlier one.
A reference such as {step_1} stands for a step's result: keep it as it is. Give null if the task supplies no value.
Reply with JSON only: one object with the same keys as the example's values."""

PLAN = f"""\
You do a task by calling tools. Use a tool for every look-up and every calculation, and pass results on exactly as you \
got them. When you are done, give the answer in one sentence. If you cannot do all of the task, reply "{GIVES_UP}" \
and the reason."""
