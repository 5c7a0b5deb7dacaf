"""Questions about models and data: evaluation, the audit, and what to label next."""
