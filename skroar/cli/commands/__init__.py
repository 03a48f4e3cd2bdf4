"""A module for each command. Its docstring is the command's help.

Each has ``add_arguments(parser)`` and ``run(args)``. Only ``run`` may import anything slow.
"""
