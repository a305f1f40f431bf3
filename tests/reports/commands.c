/* lanewise list, show, query and triage, and the questions of docs/database.md. */
#include "reports/junit.h"
#include "tests/reports/sample.h"

#include <signal.h>

START_TEST(list_filters) {
  static const char *const filters[][2] = {
      {"", "shuffle ballot reduce "},
      {"--limit 1", "shuffle "},
      {"--device OpenCL", "shuffle ballot reduce "},
      {"--device opencl:acme --driver 2.0", "shuffle reduce "},
      {"--device cuda:acme", ""},
      {"--device %", ""},
      {"--op Ballot.subgroup", "ballot "},
      {"--op reduce.add", ""},
      {"--type U64", "reduce "},
      {"--type u64 --driver 2.0", ""},
      {"--kind crash", ""},
      {"--kind WRONG --status known", "reduce "},
      {"--campaign 1", "ballot reduce "},
      {"--since 2020-02-03", "shuffle reduce "},
      {"--until 2020-02-02", "ballot reduce "},
      {"--until '2020-02-02 09:59'", ""},
      {"--since 2020-2-2T10:00:00Z --until 2020-02-02T10:00:00.000Z", "ballot reduce "},
      {"--mismatches --bug 7 --limit 2", "shuffle shuffle "},
      {"--mismatches --driver 1.0 --status open", ""},
      {"--status fixed", "ballot "},
      {"--status open", "shuffle "},
      {"--change new", "shuffle "},
      {"--change Fixed", "ballot "},
      {"--change came-back", ""},
      {"--change flaky --status known", "reduce "}};
  write_history("lanewise.db");
  rows_of("lanewise.db", "UPDATE mismatch SET first_seen = '2020-02-02T10:00:00.000Z', "
                         "last_seen = '2020-02-02T10:00:00.000Z' WHERE campaign = 1");
  for (size_t i = 0; i < LW_COUNT(filters); i++) {
    const struct ran *ran =
        shell("lanewise list --json %s | sed 's/.*\"op\":\"\\([a-z]*\\).*/\\1/' | tr '\\n' ' '",
              filters[i][0]);
    ck_assert_msg(!strcmp(ran->out, filters[i][1]) && !*ran->err, "%s: %s%s", filters[i][0],
                  ran->out, ran->err);
  }
  assert_contains(shell("lanewise list")->out,
                  "Bfbd809f219  flaky          known   wrong     5  short sum  ");
  assert_contains(shell("lanewise list --campaigns --driver 2.0")->out, "set aside");
}

START_TEST(bad_usage_is_explained) {
  static const char *const commands[][2] = {{"list --kind bad", "wrong, crash"},
                                            {"list --change worse", "came-back"},
                                            {"triage 1 --title ' '", "one line"},
                                            {"triage 1 2 --title x", "for one bug"},
                                            {"list --op sum", "no operation 'sum'"},
                                            {"list --type int", "no type 'int'"},
                                            {"list --since 2026-02-30", "not a date"},
                                            {"list --until 03/04/2026", "not a date"},
                                            {"list --campaigns --type u32", "only by device"},
                                            {"show 99", "no mismatch or bug '99'"},
                                            {"show 1 --case --source", "choose one"},
                                            {"show 2 --twin", "no stored twin"},
                                            {"query 'SELECT nothing FROM bugs'", "bad query"},
                                            {"query ' '", "empty"},
                                            {"query 'SELECT 1' --csv --json", "choose one"},
                                            {"triage 1", "give --status"},
                                            {"triage 1 --status duplicate", "--duplicate-of"},
                                            {"triage 1 --duplicate-of 3", "duplicate of itself"},
                                            {"triage 2 1 --duplicate-of 1", "duplicate of itself"},
                                            {"triage 2 99 --status invalid", "'99'"},
                                            {"report", "--out"},
                                            {"report --out ./lanewise.db", "overwrite a database"}};
  write_history("lanewise.db");
  assert_status(shell("cp lanewise.db before.db"), 0);
  for (size_t i = 0; i < LW_COUNT(commands); i++) {
    const struct ran *ran = shell("lanewise %s", commands[i][0]);
    assert_status(ran, 2);
    assert_contains(ran->err, commands[i][1]);
  }
  assert_status(shell("lanewise report --out no/page.html"), 3);
  assert_status(shell("cmp lanewise.db before.db"), 0);
}

START_TEST(output_that_is_lost_is_a_failure) {
  static const char *const commands[] = {"list",
                                         "list --help",
                                         "show 1",
                                         "show 1 --case --json",
                                         "query --csv 'SELECT * FROM lanes'",
                                         "triage 1 --note x",
                                         "merge lanewise.db --db new.db",
                                         "report --out page.html",
                                         "scrub"};
  write_history("lanewise.db");
  for (size_t i = 0; i < LW_COUNT(commands); i++)
    assert_status(shell("lanewise %s >/dev/full", commands[i]), 3);
  assert_status(shell("lanewise report --out /dev/full"), 3);
}

START_TEST(no_output_replaces_a_database) {
  static const char *const names[] = {"other.db", "link", "other.db-wal", "lanewise.db-journal"};
  write_history("lanewise.db");
  assert_status(shell("cp lanewise.db other.db && ln -s other.db link"), 0);
  for (size_t i = 0; i < LW_COUNT(names); i++) {
    assert_status(shell("lanewise report --out %s", names[i]), 2);
    assert_status(shell("lanewise fuzz --kernels 1 --junit %s", names[i]), 2);
  }
  ck_assert_str_eq(shell("cmp lanewise.db other.db && ls")->out, "lanewise.db\nlink\nother.db\n");
}

/* The signal comes when the draft is complete, just before it is renamed. */
START_TEST(a_signal_or_a_full_disk_leaves_no_draft) {
  write_history("lanewise.db");
  write_file("page.html", "earlier");
  assert_status(shell("chmod 640 page.html; ulimit -f 8; lanewise report --out page.html"), 3);
  ck_assert_str_eq(shell("cat page.html*")->out, "earlier");
  write_file("stop.c", "#include <fcntl.h>\n#include <signal.h>\n#include <stdio.h>\n"
                       "int rename(const char *from, const char *to) {\n"
                       "  raise(SIGTERM);\n  return renameat(AT_FDCWD, from, AT_FDCWD, to);\n}\n");
  assert_status(shell("cc -shared -fPIC stop.c -o stop.so && ASAN_OPTIONS=verify_asan_link_order=0 "
                      "LD_PRELOAD=./stop.so lanewise report --out page.html"),
                128 + SIGTERM);
  ck_assert_str_eq(shell("stat -c %%a page.html*; tail -n 1 page.html")->out, "640\n</html>\n");
}

START_TEST(junit_tells_devices_of_one_name_apart) {
  struct lw_store *store = open_store("a.db");
  char *settings[] = {"{\"index\":0}", "{\"index\":3}", "check: not JSON"};
  struct lw_summary summaries[LW_COUNT(settings)] = {0};
  size_t size;
  for (size_t i = 0; i < LW_COUNT(settings); i++) {
    struct lw_campaign_row row = {.device = acme(i < 2 ? "H" : "A", "1"), .settings = settings[i]};
    assert_stored(store, lw_store_add_campaign(store, &row) &&
                             lw_store_campaigns(store, row.id, &summaries[i].row, &size));
  }
  char *xml = lw_junit_text(summaries, LW_COUNT(summaries), LW_FAIL_ON_NEW, "", NULL);
  write_file("junit.xml", xml);
  ck_assert_str_eq(shell("grep -o 'classname=\"[^\"]*' junit.xml | cut -d'\"' -f2")->out,
                   "H (opencl:0)\nH (opencl:3)\nA\n");
  for (size_t i = 0; i < LW_COUNT(summaries); i++)
    lw_campaign_rows_free(summaries[i].row, 1);
  free(xml);
  lw_store_close(store);
}

START_TEST(show_gives_the_account_and_its_parts) {
  write_history("lanewise.db");
  const char *account = shell("lanewise show 1")->out;
  assert_contains(account, "Bug Bfbd809f219: short sum\n");
  assert_contains(account, "Reduced to    mismatch 6\n");
  assert_contains(account, "   1         0        1  1 (0x1)   99 (0x63)  WRONG\n"
                           "   2         0        2                       inactive\n");
  assert_contains(account, "known          reported");
  assert_contains(shell("lanewise show 1 --json")->out, "\"observed\":[\"0x0\",\"0x63\",null,");
  assert_contains(shell("lanewise show 1 --case")->out, "group 8\n");
  assert_contains(shell("lanewise show bFbd809f219 --case | lanewise sim -")->out, "5");
  assert_contains(shell("lanewise show Bfbd809f219 --case --json")->out,
                  "{\"id\":6,\"case\":\"lanewise 1\\ngroup 2\\n");
  ck_assert_str_eq(shell("lanewise show 1 --source")->out,
                   "kernel void k0() {\n\t/* \"source\" */\n}\n");
  ck_assert_str_eq(shell("lanewise show 1 --twin")->out, "lanewise 1\nwidth 16\n");
}

START_TEST(show_says_only_what_is_true_of_the_case_beside_it) {
  write_history("my night.db");
  rows_of("my night.db", "UPDATE bug SET finding = 'short sums, fixed in 26'");
  const char *account = shell("lanewise show Bfbd809f219 --db 'my night.db'")->out;
  assert_contains(account, "known: short sums, fixed in 26\n");
  assert_contains(account,
                  "Blamed        acmec\n  Workaround    Build it from other operations.\n");
  assert_contains(account, "passes  compose reduce\nfails   optimise 1\n");
  assert_contains(account, "passes  width 16");
  ck_assert_ptr_null(strstr(account, "  Signature"));
  assert_contains(account, "lanewise repro 6 --out repro --db 'my night.db'\n");
  account = shell("lanewise show 3 --db 'my night.db'")->out;
  assert_contains(account, "are those of mismatch 6");
  ck_assert_ptr_null(strstr(account, "width 16"));
  assert_contains(account, "Doubtful      3 of them may have another cause;");
  assert_contains(account, "not shown to be this bug's; to decide: lanewise reduce 3 --db");
  rows_of("my night.db", "UPDATE mismatch SET proven = 1");
  account = shell("lanewise show 3 --db 'my night.db'")->out;
  ck_assert(!strstr(account, "Doubtful") && !strstr(account, "not shown"));
}

START_TEST(an_atomics_old_values_have_no_expected_ones) {
  struct lw_store *store = open_store("lanewise.db");
  struct lw_mismatch m = sample_mismatch("atomic", "u32", 2);
  m.expected.state[0] = m.expected.state[1] = LW_CHOSEN;
  struct lw_progress progress = {.mismatches = &m, .mismatch_count = 1};
  assert_stored(store, lw_store_commit(store, add_campaign(store, "1.0"), &progress));
  lw_mismatch_free(&m);
  lw_store_close(store);
  const char *account = shell("lanewise show 1")->out;
  assert_contains(account, "none explains what 1 lane read:\n"
                           "lane  subgroup  lane_id  observed   verdict\n");
  assert_contains(account, "99 (0x63)  WRONG; no order explains it\n");
  ck_assert_ptr_null(strstr(account, "several right answers"));
}

START_TEST(a_title_that_the_user_gave_stays) {
  write_history("lanewise.db");
  assert_contains(shell("lanewise triage 2 --title 'votes <get> lost'")->out,
                  ": votes <get> lost\n");
  struct lw_store *store = open_store("lanewise.db");
  add_reduced(store, 2, "lanewise's own words");
  lw_store_close(store);
  assert_contains(shell("lanewise list --op ballot")->out, "votes <get> lost");
}

START_TEST(show_cuts_a_long_case_around_the_step_blamed) {
  write_history("lanewise.db");
  rows_of("lanewise.db", "WITH n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 200) "
                         "UPDATE evidence SET line = 100, case_text = "
                         "(SELECT group_concat('step ' || i, char(10)) FROM n)");
  const char *account = shell("lanewise show 1")->out;
  assert_contains(account, "every line)\n  step 71\n");
  assert_contains(account, "\n> step 100\n");
  assert_contains(account, "step 110\n  ... (");
  ck_assert_str_eq(shell("lanewise show 1 --all | grep -c '^. step'")->out, "200\n");
}

START_TEST(a_query_changes_nothing) {
  static const char *const writes[] = {"DELETE FROM triage",
                                       "WITH x AS (SELECT 1) DELETE FROM triage RETURNING *",
                                       "SELECT 1; DELETE FROM triage",
                                       "DROP VIEW bugs",
                                       "CREATE TEMP TABLE t (x)",
                                       "ATTACH 'other.db' AS other",
                                       "VACUUM INTO 'other.db'",
                                       "PRAGMA user_version = 5",
                                       "PRAGMA journal_mode = DELETE",
                                       "PRAGMA query_only = OFF",
                                       "COMMIT"};
  write_history("lanewise.db");
  assert_status(shell("cp lanewise.db before.db"), 0);
  for (size_t i = 0; i < LW_COUNT(writes); i++) {
    const struct ran *ran = shell("lanewise query \"%s\"", writes[i]);
    assert_status(ran, 2);
    assert_contains(ran->err, "read-only");
  }
  ck_assert_str_eq(shell("cmp lanewise.db before.db && ls")->out, "before.db\nlanewise.db\n");
  ck_assert_str_eq(shell("lanewise query 'PRAGMA integrity_check; -- fine'")->out,
                   "integrity_check\nok\n");
}

START_TEST(values_keep_their_meaning_in_every_format) {
  write_history("lanewise.db");
  write_file("sql", "SELECT -1 AS n, 0.5 AS n, 1e999 AS big, NULL AS none, x'00ff' AS blob, "
                    "'=1+1' AS formula, ' @a,\"b\"' AS quoted, "
                    "CAST(x'1b5b306d0a00ffc3a9e280ae' AS TEXT) AS raw");
  ck_assert_str_eq(shell("lanewise query \"$(cat sql)\" --json")->out,
                   "{\"n\":-1,\"n:2\":0.5,\"big\":\"Inf\",\"none\":null,\"blob\":\"00ff\","
                   "\"formula\":\"=1+1\",\"quoted\":\" @a,\\\"b\\\"\","
                   "\"raw\":\"\\u001b[0m\\n\\\\x00\\\\xff\u00e9\xe2\x80"
                   "\xae\"}\n");
  ck_assert_str_eq(shell("lanewise query \"$(cat sql)\" --csv")->out,
                   "n,n:2,big,none,blob,formula,quoted,raw\n"
                   "-1,0.5,Inf,,00ff,'=1+1,\"' @a,\"\"b\"\"\","
                   "\"\\x1b[0m\n\\x00\\xff\u00e9\\xe2\\x80\\xae\"\n");
  assert_contains(shell("lanewise query \"$(cat sql)\"")->out,
                  "  \\x1b[0m\\x0a\\x00\\xff\u00e9\\xe2\\x80\\xae\n");
  ck_assert_str_eq(shell("lanewise query 'SELECT 1 AS a WHERE 0' --csv")->out, "a\n");
  ck_assert_str_eq(shell("lanewise query 'SELECT 1 FROM lanes a, lanes b' | wc -l")->out, "5477\n");
}

START_TEST(a_drivers_text_cannot_drive_the_terminal) {
  write_history("lanewise.db");
  rows_of("lanewise.db", "UPDATE device SET name = char(27, 13, 155); UPDATE evidence SET "
                         "log = char(27), reason = char(7); UPDATE bug SET title = char(27)");
  const struct ran *ran = shell(
      "lanewise list; lanewise list --campaigns; lanewise show 1; lanewise triage 1 --note x");
  ck_assert(!strpbrk(ran->out, "\x1b\r\a\x9b"));
  assert_contains(ran->out, "\\x1b\\x0d\\xc2\\x9b");
  assert_contains(shell("lanewise show '\x1b[2J'")->err, "'\\x1b[2J'");
}

START_TEST(triage_keeps_every_note) {
  write_history("lanewise.db");
  ck_assert_str_eq(shell("lanewise triage 2 --duplicate-of 1 --note same")->out,
                   "B700650c14e is a duplicate of Bfbd809f219: ballot is wrong\n");
  assert_contains(shell("lanewise triage 1 --duplicate-of 2")->err, "itself a duplicate");
  assert_status(shell("lanewise triage 1 2 --status Invalid && lanewise triage 1 --link ''"), 0);
  ck_assert_str_eq(rows_of("lanewise.db",
                           "SELECT status, duplicate_of, link FROM bugs ORDER BY op; "
                           "SELECT note FROM notes WHERE note NOT NULL ORDER BY at"),
                   "invalid NULL NULL; invalid NULL NULL; open NULL NULL; reported; same");
}

START_TEST(the_manuals_questions_have_the_right_answers) {
  static const char *const answers[] = {
      "id,title,hits\nBedf4dc98b7,shuffle is wrong,4\n",
      "id,title\nBedf4dc98b7,shuffle is wrong\n",
      "id,title,driver\nB700650c14e,ballot is wrong,2.0\n",
      "title,driver,campaign\nshort sum,1.0,1\nballot is wrong,1.0,1\nshuffle is wrong,2.0,2\n",
      "id,title,failures,runs\nBfbd809f219,short sum,1,4\n",
      "type,shape_class,width,hits\nu64,full,8,3\nu32,full,8,2\n",
      "change,passes\ncompose reduce,1\noptimise 1,0\n",
      "change,bugs,hits\ncompose reduce,1,5\n",
      "component,bugs\nacmec,1\nacmec or driver,1\n",
      "lane,expected,observed\n1,0x1,0x63\n",
      "op,fn,scope,type\nshuffle,\"\",subgroup,u32\n",
      "id,driver,kernels_a_second\n1,1.0,100.0\n2,2.0,50.0\n",
      "label,shard,state,message\ncluster,0,set aside,lost\ncluster,1,missing,\n"};
  write_history("lanewise.db");
  char *page = read_file(LW_SOURCE_DIR "/docs/database.md");
  size_t count = 0;
  for (char *sql = page; (sql = strstr(sql, "```sql\n")); count++) {
    sql += strlen("```sql\n");
    char *end = strstr(sql, "```");
    *end = '\0';
    write_file("sql", sql);
    const struct ran *ran = shell("lanewise query --csv \"$(cat sql)\"");
    assert_status(ran, 0);
    ck_assert_uint_lt(count, LW_COUNT(answers));
    ck_assert_str_eq(ran->out, answers[count]);
    sql = end + 1;
  }
  ck_assert_uint_eq(count, LW_COUNT(answers));
  free(page);
}

START_TEST(the_manual_names_every_column_of_every_view) {
  write_history("lanewise.db");
  const struct ran *ran = shell(
      "lanewise query --csv \"SELECT v.name || ' ' || c.name FROM sqlite_schema v, "
      "pragma_table_info(v.name) c WHERE v.type = 'view'\" | tail -n +2 | while read view column; "
      "do grep \"^| .$view. |\" $srcdir/docs/database.md | grep -q \"\\`$column\\`\" && echo ok || "
      "echo $view.$column; done | sort -u");
  ck_assert_str_eq(ran->out, "ok\n");
}

Suite *test_suite(void) {
  TCase *tests;
  Suite *suite = new_suite("commands", 60, &tests);
  tcase_add_test(tests, list_filters);
  tcase_add_test(tests, bad_usage_is_explained);
  tcase_add_test(tests, output_that_is_lost_is_a_failure);
  tcase_add_test(tests, no_output_replaces_a_database);
  tcase_add_test(tests, a_signal_or_a_full_disk_leaves_no_draft);
  tcase_add_test(tests, junit_tells_devices_of_one_name_apart);
  tcase_add_test(tests, show_gives_the_account_and_its_parts);
  tcase_add_test(tests, show_says_only_what_is_true_of_the_case_beside_it);
  tcase_add_test(tests, an_atomics_old_values_have_no_expected_ones);
  tcase_add_test(tests, a_title_that_the_user_gave_stays);
  tcase_add_test(tests, show_cuts_a_long_case_around_the_step_blamed);
  tcase_add_test(tests, a_query_changes_nothing);
  tcase_add_test(tests, values_keep_their_meaning_in_every_format);
  tcase_add_test(tests, a_drivers_text_cannot_drive_the_terminal);
  tcase_add_test(tests, triage_keeps_every_note);
  tcase_add_test(tests, the_manuals_questions_have_the_right_answers);
  tcase_add_test(tests, the_manual_names_every_column_of_every_view);
  return suite;
}
