add_test(NAME bad COMMAND ${BAD})
add_test(NAME bad_in_a_script COMMAND sh -c [["$0"; true]] ${BAD})
add_test(NAME bad_with_right_output COMMAND ${BAD})
set_tests_properties(bad_with_right_output PROPERTIES PASS_REGULAR_EXPRESSION ".")
