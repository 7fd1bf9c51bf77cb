"""Cases from a repository's history, scores, evolution and exports."""
