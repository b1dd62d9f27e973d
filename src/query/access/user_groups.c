// query/access/user_groups.c: from a group file to each user's groups.
#include "query/access/user_groups.h"

#include "base/hash.h"
#include "protocol/settings.h"

typedef struct Member {
    const char *user;
    NameList groups;
} Member;

struct UserGroups {
    Map members; // by the hash of the user
};

static Member *find_member(const UserGroups *groups, const char *user) {
    Member *member;
    for (uint32_t cursor = 0; (member = map_next(&groups->members, hash_text(text_of(user)), &cursor));)
        if (strcmp(member->user, user) == 0)
            break;
    return member;
}

static void add_member(UserGroups *groups, const char *group, const char *user) {
    Arena *arena = groups->members.arena;
    Member *member = find_member(groups, user);
    if (!member)
        map_put(&groups->members, hash_text(text_of(user)),
                member = arena_copy(arena, &(Member){.user = user}, sizeof(Member)));
    FOR_EACH (known, member->groups)
        if (strcmp(known, group) == 0)
            return;
    LIST_PUSH(arena, &member->groups, group);
}

const UserGroups *user_groups_read(const ConfigFile *file, Text text) {
    UserGroups *groups = ARENA_NEW(file->arena, UserGroups);
    groups->members.arena = file->arena;
    char *rest = text_to_string(file->arena, text), *users;
    for (uint32_t number = 1; (users = strsep(&rest, "\n")); number++) {
        users[strcspn(users, "\r")] = '\0';
        NameList group = setting_items(file->arena, strsep(&users, ":"));
        if (!users && !group.count)
            continue;
        TRY((users && group.count == 1) || config_fail(file, "line %u is not group:user,user", number));
        FOR_EACH (user, setting_items(file->arena, users))
            add_member(groups, group.items[0], user);
    }
    return groups;
}

NameList user_groups_of(const UserGroups *groups, const char *user) {
    const Member *member = find_member(groups, user);
    return member ? member->groups : (NameList){0};
}
