"""Serves Superset on a free port of loopback, which it prints; ann/ann is its administrator. This is its settings file too."""

SECRET_KEY = "a secret for these tests only, and no others"
WTF_CSRF_ENABLED = TALISMAN_ENABLED = RATELIMIT_ENABLED = False
FEATURE_FLAGS = {"ESTIMATE_QUERY_COST": True, "ENABLE_TEMPLATE_PROCESSING": True}

if __name__ == "__main__":
    from superset.app import create_app
    from superset.extensions import appbuilder, db
    from werkzeug.serving import make_server

    app = create_app()
    with app.app_context():
        db.create_all()
        appbuilder.add_permissions(update_perms=True)
        appbuilder.sm.sync_role_definitions()
        appbuilder.sm.add_user("ann", "Ann", "Ann", "ann@example.com", appbuilder.sm.find_role("Admin"), "ann")
    server = make_server("127.0.0.1", 0, app, threaded=True)
    print("port", server.server_port, flush=True)
    server.serve_forever()
