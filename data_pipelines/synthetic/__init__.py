"""Made-up payslips and invoices, for the quickstart, for tests and for pre-training."""
