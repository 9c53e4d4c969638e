/* The steps of sut_roles_new(). Each @roles is of SutRole. */
#pragma once

#include "core/analysis/match/sut-roles.h"

/* Appends the bundles to @roles. */
void sut_roles_add_bundles (GPtrArray *roles);
/* Fills in what the names and shapes of @roles say. */
void sut_roles_describe (GPtrArray *roles);
/* The parts of that which need more than one role: before each has its meaning, and after. */
void sut_roles_find_attentions (GPtrArray *roles);
void sut_roles_compare_siblings (GPtrArray *roles);
/* The part of the latter for norms and layer scales. */
void sut_roles_order_norms (GPtrArray *roles);

/* Returns: (transfer full) (nullable): the name of the role's group, if it is in one. */
typedef char *(*SutRoleGroupFunc) (const SutRole *role);

/* Calls @visit for each set of at least @min_size @roles to which @dup_group gives one name. */
void sut_roles_visit_groups (GPtrArray *roles, SutRoleGroupFunc dup_group, guint min_size,
                             void (*visit) (GPtrArray *group));
/* A SutRoleGroupFunc for the roles of one layer. */
char *sut_role_dup_layer (const SutRole *role);
