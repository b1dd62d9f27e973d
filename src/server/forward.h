// server/forward.h: a client's request, passed from one coordinator to another.
// It travels as the body of a signed request, so only a node that knows the secret can say who asked, and at
// which origin. The client's credentials stay behind. The reply is the one for the client.
#pragma once
#include "net/http_client.h"
#include "net/http_server.h"

#define FORWARD_PATH "/v1/forward"

// Fills in the call that takes `request` to `peer_origin`, but for done(). Its memory is the request's.
void forward_prepare(const HttpRequest *request, const char *peer_origin, HttpCall *call);
// Turns a request for FORWARD_PATH into the client's. False if it is malformed.
MUST_USE bool forward_unpack(HttpRequest *request);
// Answers `request` with the peer's reply.
void forward_respond(HttpRequest *request, const HttpCall *call);
