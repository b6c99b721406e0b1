"""Views of the records for people: transcript, explanation, page and workbook."""
