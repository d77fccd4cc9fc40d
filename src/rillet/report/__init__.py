"""Results for people: tables, figures and HTML. Each module imports only what it draws with."""
