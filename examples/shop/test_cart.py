from cart import total

assert total([300, 700]) == 1000
print("1 test passed")
