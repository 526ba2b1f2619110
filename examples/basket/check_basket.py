from basket import total

if (found := total([30, 20], discount_percent=10)) != 45:
    raise SystemExit(f"FAILED: 10% off 30 + 20 should be 45, but total() gave {found}")
