/* SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause */
#include "site.h"

#include <string.h>
#include <strings.h>

#include "page.h"

#define API "/api/v1/"
#define BEARER "Bearer "
#define COOKIE_SECONDS (30 * 86400)

static const char policy[] =
	"default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
	"connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'; "
	"require-trusted-types-for 'script'";

static const struct page_file *find_file(const char *path)
{
	const char *name = strcmp(path, "/") ? path + (*path == '/') : "index.html";
	const struct page_file *file = page_files;

	while (file->name && strcmp(file->name, name) != 0)
		file++;
	return file->name ? file : NULL;
}

static const char *type_of(const struct page_file *file)
{
	static const char *const types[][2] = { { ".css", "text/css; charset=utf-8" },
						{ ".js", "text/javascript; charset=utf-8" },
						{ ".svg", "image/svg+xml" } };

	for (size_t i = 0; i < PM_ARRAY_SIZE(types); i++)
		if (!strcmp(strrchr(file->name, '.'), types[i][0]))
			return types[i][1];
	return "text/html; charset=utf-8";
}

static struct MHD_Response *response_of(const void *bytes, size_t size)
{
	return MHD_create_response_from_buffer(size, (void *)bytes, MHD_RESPMEM_PERSISTENT);
}

static http_result send_file(struct MHD_Connection *connection, uint32_t status,
			     const struct page_file *file)
{
	return http_respond(connection, status, response_of(file->bytes, file->size),
			    WORDS("Content-Type", type_of(file), "Content-Security-Policy", policy,
				  "Referrer-Policy", "no-referrer", "Cache-Control", "no-store",
				  status == MHD_HTTP_UNAUTHORIZED ? "WWW-Authenticate" : NULL,
				  "Bearer"));
}

/*
 * The refusal of "/" is the page's bare frame, which has a form for the token. A browser that
 * follows a link from another site leaves the cookie out of that one request, and so still gets the
 * page.
 */
static http_result refuse(struct MHD_Connection *connection, const char *path)
{
	static const char text[] =
		"this needs the server's token, as \"Authorization: " BEARER "TOKEN\"\n";

	if (!strcmp(path, "/"))
		return send_file(connection, MHD_HTTP_UNAUTHORIZED, find_file(path));
	return http_respond(connection, MHD_HTTP_UNAUTHORIZED, response_of(text, strlen(text)),
			    WORDS("Content-Type", PLAIN_TEXT, "WWW-Authenticate", "Bearer"));
}

static http_result trade_for_cookie(const struct site *site, struct MHD_Connection *connection)
{
	const struct pm_short_text cookie =
		pm_short_text("%s=%s; Max-Age=%d; HttpOnly; SameSite=Strict%s", site->cookie.text,
			      site->token.text, COOKIE_SECONDS, site->has_tls ? "; Secure" : "");

	return http_respond(
		connection, MHD_HTTP_SEE_OTHER, response_of("", 0),
		WORDS("Location", "./", "Set-Cookie", cookie.text, "Cache-Control", "no-store"));
}

static bool is_admitted(const struct site *site, struct MHD_Connection *connection)
{
	const char *header =
		MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Authorization");

	if (header && !strncasecmp(header, BEARER, strlen(BEARER)))
		return token_matches(&site->token, header + strlen(BEARER));
	return token_matches(&site->token, MHD_lookup_connection_value(connection, MHD_COOKIE_KIND,
								       site->cookie.text));
}

http_result site_answer(void *context, struct MHD_Connection *connection, const char *path)
{
	struct site *site = context;
	const char *in_link =
		MHD_lookup_connection_value(connection, MHD_GET_ARGUMENT_KIND, "token");

	if (!strcmp(path, "/") && token_matches(&site->token, in_link))
		return trade_for_cookie(site, connection);
	if (!is_admitted(site, connection))
		return refuse(connection, path);
	deadline_extend(&site->deadlines, connection);
	if (!strncmp(path, API, strlen(API)))
		return api_answer(&site->api, connection, path + strlen(API));

	const struct page_file *file = find_file(path);

	return file ? send_file(connection, MHD_HTTP_OK, file) :
		      http_respond_with_line(connection, MHD_HTTP_NOT_FOUND,
					     "the page is at /, and the API at " API "COMMAND");
}
