"""A workspace: a folder with settings and one SQLite database, which any number of processes may use at once.

sources, files --> admit --> pending --> context --> pipeline --> update --> alerts --> outbox
                                            ^                        |
                               edits (labels, topics) -----------> snapshot --> report, app
"""
