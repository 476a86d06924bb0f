"""The one way for a job to change records. A kind only says what should change:

    @register
    class AddNote(EditingJob[NoteParams]):
        def records(self, params): ...  # which
        def edit(self, record, params): ...  # and how

It then has a dry run, a log with diffs, corrected headings, its turn in the write queue, Resume and an undo.
`kinds` is the place to start reading. Nothing here knows of files.
"""
