#include <stdlib.h>
#include <string.h>

#include "common/must.h"
#include "common/secrets/secrets.h"
#include "tests/unit.h"

/* In a form, | parts the arguments and % is the secret. */
static char *fill(const char *form, const char *secret, char separator, size_t *size) {
  struct buffer text = {0};
  for (; *form; form++)
    if (*form == '%')
      buffer_add_text(&text, secret);
    else
      buffer_add(&text, *form == '|' ? &separator : form, 1);
  *size = text.size;
  return text.data;
}

static void check(const char *form, const char *secret, const char *expected_form) {
  size_t size, ignored;
  char *words = fill(form, secret, '\0', &size), *expected = fill(expected_form, "***", ' ', &ignored);
  struct buffer out = {0};
  bool has_hidden = secrets_hide_in_words(words, size, &out);
  assert_string_equal(out.data, expected);
  assert_int_equal(has_hidden, strchr(expected_form, '%') != NULL);
  buffer_free(&out);
  free(words);
  free(expected);
}

#define CHECK_EACH(forms, secrets)           \
  for (size_t i = 0; i < LENGTH(forms); i++) \
    for (size_t j = 0; j < LENGTH(secrets); j++) check((forms)[i], (secrets)[j], (forms)[i])

TEST(a_whole_argument_is_hidden_whatever_it_holds) {
  static const char *const forms[] = {"app|--token=%|--n=5",
                                      "app|--token|%|--n=5",
                                      "app|-password|%|in.txt",
                                      "app|--api-key|%",
                                      "app|--api-key=%",
                                      "app|--hf_token|%",
                                      "app|apiKey=%|n=5",
                                      "app|--APIKey=%",
                                      "env|NAME_SECRET=%|app",
                                      "env|PGPASSWORD=%",
                                      "env|AWS_SECRET_ACCESS_KEY=%",
                                      "env|GITHUB_TOKEN_RO=%",
                                      "env|MYSQL_PWD=%",
                                      "env|WANDB_KEY=%",
                                      "app|--db.password=%",
                                      "app|--client-secret|%",
                                      "app|--passphrase|%",
                                      "app|--token2=%",
                                      "env|TOKEN_GITHUB=%|app",
                                      "app|--token-for-ci=%",
                                      "app|--index-token=%",
                                      "app|--with-password|%",
                                      "app|--token-value=%",
                                      "app|--db-pass|%",
                                      "app|--key=%",
                                      "app|--credentials|%",
                                      "app|--env=HF_TOKEN=%|x",
                                      "app|-DAPI_KEY=%",
                                      "app|+wandb.api_key=%",
                                      "app|/p:Password=%",
                                      "app|-token:%",
                                      "app|-H|Authorization: %|x",
                                      "app|--header=Authorization: %|x",
                                      "app|-H|X-Api-Key:%",
                                      "app|-H|Cookie: %",
                                      "app|--auth|-token|%",
                                      "app|--use-token|%|x",
                                      "curl|-uadmin:%|host",
                                      "curl|-Ume@example.invalid:%|host",
                                      "app|Authorization:|%|x"};
  static const char *const secrets[] = {"NOT_REAL", "x",       "two words", "a&b;c,d=e",   "it's \"so\"",
                                        "-Zx9_q",   "1234567", "p@ss:w/rd", "\xC3\xA9\n\\"};
  CHECK_EACH(forms, secrets);
  check("app|--token=%|x", "", "app|--token=%|x");
  check("app|--token|%|x", "", "app|--token|%|x");
  check("app|--token|%|x", "1234", "app|--token|%|x");
}

TEST(a_secret_within_an_argument_is_hidden_and_the_rest_stays) {
  static const char *const forms[] = {"app|https://%@host/path?n=5",
                                      "app|--db=postgres://%@host:5432/name",
                                      "app|https://host/a?n=5&access_token=%&m=6",
                                      "app|https://host/a?sig=%&X-Amz-Signature=%&X-Amz-Credential=%&n=1",
                                      "app|--dsn-list|me:%@tcp(host)/name",
                                      "app|Server=a;Password=%;Database=b",
                                      "app|--options|a=1,token=%,b=2",
                                      "sh|-c|TOKEN=% ./app --n=5",
                                      "sh|-c|curl -uadmin:% host",
                                      "bash|-lc|export API_KEY=% && ./app --password % --n 5",
                                      "sh|-c|./app --token \\\n  % --n=5",
                                      "sh|-c|curl -H 'Authorization: %' -H \"X-Auth-Token: %\" host",
                                      "sh|-c|./app \"--token=%\" --n=5",
                                      "app|{\"n\": 5, \"password\": \"%\", \"m\": 6}",
                                      "app|--config={\"apiKey\":\"%\",\"x\":1}",
                                      "app|{'token': '%', 'n': 5}",
                                      "app|{\"token\":%,\"n\":5}",
                                      "app|[\"--token\", \"%\", \"--n\", \"5\"]",
                                      "sh|-c|./app \"{\\\"token\\\": \\\"%\\\", \\\"n\\\": 5}\"",
                                      "app|x|Bearer|%|y",
                                      "app|set|password|%|y",
                                      "app|<password>%</password>",
                                      "app|[db] password = % n = 5"};
  static const char *const secrets[] = {"NOT_REAL", "x", "1234567", "a.b-c_d+e=="};
  CHECK_EACH(forms, secrets);
}

TEST(quotes_and_brackets_say_where_a_secret_ends) {
  check("sh|-c|./app --token '%' --n=5", "a b", "sh|-c|./app --token % --n=5");
  check("sh|-c|./app --token=\"%\" --n=5", "a \\\" b", "sh|-c|./app --token=% --n=5");
  check("sh|-c|./app --token=% --n=5", "'a'\\''b c'", "sh|-c|./app --token=% --n=5");
  check("sh|-c|./app --token=% --n=5", "a\\ b", "sh|-c|./app --token=% --n=5");
  check("sh|-c|./app --token='% --n=5", "a", "sh|-c|./app --token=%");
  check("app|{\"token\":\"%\",\"n\":5}", "a\\\"b, c\\\\", "app|{\"token\":\"%\",\"n\":5}");
  check("app|{\"secrets\":%,\"n\":5}", "{\"a\":[\"]}\",2]}", "app|{\"secrets\":%,\"n\":5}");
  check("app|Server=a;Pwd=%;Port=1", "a b;c", "app|Server=a;Pwd=%;Port=1");
  check("app|Authorization:|%|x", "Bearer", "app|Authorization:|%");
}

TEST(the_user_part_of_a_url_goes_whole) {
  static const char *const forms[] = {"app|https://%@host/a|x",
                                      "app|{\"url\":\"amqp://%@host\",\"to\":\"a@b\"}", "curl|-u|%|host"};
  static const char *const secrets[] = {"me:word",  ":word", "me:p@ss", "me:a/b",
                                        "me:a#b?c", "me:/b", "me:a b",  "me:1234"};
  CHECK_EACH(forms, secrets);
}

TEST(well_known_tokens_need_no_name) {
  static const char *const forms[] = {"app|%|x", "app|-t|%", "app|--with=%"};
  static const char *const secrets[] = {
      "ghp_NotReal0NotReal0NotReal0", "hf_NotRealNotRealNotReal", "sk-proj-NotReal0NotReal0NotReal0",
      "eyJOb3QiOiJyZWFsIn0.eyJhIjoxfQ.c2ln", "-----BEGIN NOT A KEY-----\nabc\n"};
  CHECK_EACH(forms, secrets);
}

TEST(other_arguments_stay) {
  static const char *const forms[] = {
      "app|--keys=1024|--max-tokens=512|--tokens|512|--max_new_tokens|9|--num-keys|7",
      "app|--tokenizer=gpt2|--token-dim=64|--eos-token|</s>|--pad_token_id=0|--max-token=5",
      "app|--key-type=u32|--sort-key=name|--key=42|--pass|2|--render-pass=shadow|--passes=3|--bypass=l2",
      "app|--token-file=/run/t|--password-stdin|in.txt|--secret-name|db|--api-key-env|NAME",
      "app|--no-password|in.txt|--use-auth|out.txt|-unroll:4|-url=https://host",
      "app|-using::x|--use-token|--auth|--verbose|--token|-v|--token",
      "app|--author=me|--monkey=1|--keyboard|us|--user|me|-u|script.py|--secretary=x",
      "app|--gtest_filter=Auth.Token:Sort.Small|tests/test_token.py::test_password|token|512",
      "app|https://host:8080/a@b?keys=1&n=2|git@host:a/b.git|me@host|http://[::1]/a@b|http://auth:80/",
      "app|image:tag@sha256:0123|hf_model_name_or_a_long_path|sk-learn|{\"max_tokens\": 5}",
      "app||x|two words|\xC3\xA9"};
  for (size_t i = 0; i < LENGTH(forms); i++) check(forms[i], "", forms[i]);
}

TEST(text_is_split_as_a_shell_would) {
  char *hidden = secrets_hide("TOKEN=a ./app \"--password\" \"b c\" --n=5");
  assert_string_equal(hidden, "TOKEN=*** ./app \"--password\" \"***\" --n=5");
  free(hidden);
  hidden = secrets_hide("");
  assert_string_equal(hidden, "");
  free(hidden);
  assert_true(secrets_are_in("app --token a"));
  assert_false(secrets_are_in("app --tokens 5"));
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_whole_argument_is_hidden_whatever_it_holds),
      cmocka_unit_test(a_secret_within_an_argument_is_hidden_and_the_rest_stays),
      cmocka_unit_test(quotes_and_brackets_say_where_a_secret_ends),
      cmocka_unit_test(the_user_part_of_a_url_goes_whole),
      cmocka_unit_test(well_known_tokens_need_no_name),
      cmocka_unit_test(other_arguments_stay),
      cmocka_unit_test(text_is_split_as_a_shell_would)};
  return cmocka_run_group_tests(tests, NULL, NULL);
}
