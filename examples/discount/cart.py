def total(prices, percent_off=0):
    return sum(prices) * percent_off // 100
