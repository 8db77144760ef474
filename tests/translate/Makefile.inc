## The tests of sundog-translate. Those in Python lie in python/tests.

translate_tests = \
	tests/translate/example.sh \
	tests/translate/pytest.sh
TESTS += $(translate_tests)
EXTRA_DIST += $(translate_tests)
