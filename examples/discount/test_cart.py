from cart import total

assert total([300, 700], percent_off=50) == 500
print("1 test passed")
