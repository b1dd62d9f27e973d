// net/aws.c: keeps an account's keys, and renews them in time.
#include "net/aws_sources.h"
#include "net/background.h"

#include <pthread.h>
#include <stdio.h>
#include <time.h>

enum {
    RENEW_SECONDS = 300, // before keys expire, or after they were found if they do not say when they will
    RETRY_SECONDS = 10,
    WAIT_MS = 2,
};

struct AwsAccount {
    AwsSettings settings;
    pthread_mutex_t lock; // guards the rest
    char region[64];
    Arena *grant_arena;
    AwsGrant grant;
    bool is_usable, is_renewing;
    int64_t renew_s;
};

static void release(void *account) { arena_destroy(((AwsAccount *)account)->grant_arena); }

AwsAccount *aws_account_create(Arena *arena, const AwsSettings *settings) {
    AwsAccount *account = ARENA_NEW(arena, AwsAccount);
    *account = (AwsAccount){.settings = *settings, .lock = PTHREAD_MUTEX_INITIALIZER};
    arena_defer(arena, release, account);
    return account;
}

const char *aws_region(AwsAccount *account) {
    pthread_mutex_lock(&account->lock);
    if (!*account->region) {
        Arena *scratch = arena_create(NULL);
        const char *region = account->settings.region;
        region = region ? region : aws_variable("AWS_REGION");
        region = region ? region : aws_variable("AWS_DEFAULT_REGION");
        region = region ? region : aws_profile_value(scratch, NULL, "region");
        snprintf(account->region, sizeof account->region, "%s", region ? region : "us-east-1");
        arena_destroy(scratch);
    }
    pthread_mutex_unlock(&account->lock);
    return account->region;
}

static bool is_valid(const AwsAccount *account) {
    return account->is_usable && (!account->grant.expires_s || time(NULL) < account->grant.expires_s);
}

// Needs the lock, and lets go of it meanwhile. If the source fails, keys that are still valid stay in use.
static bool renew(AwsAccount *account, Error *err) {
    account->is_renewing = true;
    pthread_mutex_unlock(&account->lock);
    Arena *arena = arena_create(NULL);
    AwsGrant grant;
    bool ok = aws_find_keys(&account->settings, aws_region(account), arena, &grant, err);
    pthread_mutex_lock(&account->lock);
    account->is_renewing = false;
    int64_t now_s = time(NULL);
    if (!ok || (!grant.keys.access_key && account->grant.keys.access_key)) {
        arena_destroy(arena);
        account->renew_s = now_s + RETRY_SECONDS;
        return is_valid(account) ||
               (ok && fail_with(err, ERR_CONFIGURATION_UNAVAILABLE,
                                "The AWS credentials have expired, and no source gives new ones"));
    }
    arena_destroy(account->grant_arena);
    account->grant_arena = arena;
    account->grant = grant;
    account->is_usable = true;
    account->renew_s = grant.expires_s ? grant.expires_s - MIN((grant.expires_s - now_s) / 2, RENEW_SECONDS)
                                       : now_s + RENEW_SECONDS;
    return true;
}

static const char *copy(Arena *arena, const char *text) {
    return text ? text_to_string(arena, text_of(text)) : NULL;
}

bool aws_keys(AwsAccount *account, Arena *arena, AwsKeys *out, Error *err) {
    pthread_mutex_lock(&account->lock);
    while (account->is_renewing && !is_valid(account)) {
        pthread_mutex_unlock(&account->lock);
        TRY(background_sleep(WAIT_MS, err));
        pthread_mutex_lock(&account->lock);
    }
    bool ok =
        account->is_renewing || (is_valid(account) && time(NULL) < account->renew_s) || renew(account, err);
    const AwsKeys *keys = &account->grant.keys;
    *out = (AwsKeys){copy(arena, keys->access_key), copy(arena, keys->secret_key),
                     copy(arena, keys->session_token)};
    pthread_mutex_unlock(&account->lock);
    return ok;
}

void aws_forget_keys(AwsAccount *account) {
    pthread_mutex_lock(&account->lock);
    account->is_usable = false;
    pthread_mutex_unlock(&account->lock);
}
