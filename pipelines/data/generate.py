"""Writes the example tables beside this file. All their rows are made up."""

from pathlib import Path

import numpy as np
import pandas as pd


def houses(generator, rows=600):
    size = generator.normal(140, 40, rows).clip(35).round()
    bedrooms = (size / 45 + generator.normal(0, 0.8, rows)).round().clip(1).astype(int)
    age = generator.integers(0, 80, rows)
    district = generator.choice(["centre", "harbour", "suburb"], rows)
    premium = pd.Series(district).map({"centre": 40_000, "harbour": 15_000, "suburb": 0})
    price = 60_000 + 2100 * size + 9000 * bedrooms - 750 * age + premium
    price = (price + generator.normal(0, 18_000, rows)).round(-2).astype(int)
    return pd.DataFrame(
        {
            "size": size.astype(int),
            "bedrooms": bedrooms,
            "age": age,
            "district": district,
            "price": price,
        }
    )


def customers(generator, rows=1200):
    months = generator.integers(1, 72, rows)
    plan = generator.choice(["monthly", "yearly", "two-year"], rows, p=[0.55, 0.3, 0.15])
    fee = generator.uniform(15, 110, rows).round(2)
    calls = generator.poisson(1.3, rows)
    risk = -2.2 - months / 22 + 1.8 * (plan == "monthly") + fee / 55 + 2 * (calls > 2)
    return pd.DataFrame(
        {
            "customer_id": [f"C{number:05}" for number in range(rows)],
            "country": generator.choice(["USA", "US", "U.S.", "Norway", "norway", "Japan"], rows),
            "age": pd.array(generator.integers(14, 85, rows), dtype="Int64"),
            "plan": plan,
            "months": months,
            "monthly_fee": np.where(generator.random(rows) < 0.04, np.nan, fee),
            "support_calls": calls,
            "churned": np.where(generator.logistic(size=rows) < risk, "yes", "no"),
        }
    )


def shoppers(generator, rows=450):
    kind = generator.choice(3, rows, p=[0.5, 0.3, 0.2])
    typical = np.array([[4, 35, 0.1], [22, 18, 0.5], [6, 210, 0.08]])[kind]
    visits, basket, discounts = (typical * generator.lognormal(0, 0.2, (rows, 3))).T
    online = generator.random(rows) < np.array([0.15, 0.2, 0.9])[kind]
    return pd.DataFrame(
        {
            "visits": visits.round(1),
            "basket": basket.round(2),
            "discount_share": discounts.round(3),
            "channel": np.where(online, "online", "shop"),
        }
    )


def sales(generator, length=72):
    steps, months = np.arange(length), pd.period_range("2020-01", periods=length, freq="M")
    stores = []
    for store, level in (("north", 900), ("centre", 2400), ("south", 1300)):
        promotion = (generator.random(length) < 0.2).astype(int)
        season = 1 + 0.2 * np.sin(2 * np.pi * steps / 12) + 0.3 * (steps % 12 == 11)
        amount = level * (1 + steps / 150) * season * (1 + 0.15 * promotion)
        amount = (amount * generator.lognormal(0, 0.03, length)).round().astype(int)
        stores.append(
            pd.DataFrame({"month": months, "store": store, "promotion": promotion, "sales": amount})
        )
    return pd.concat(stores)


if __name__ == "__main__":
    for make in (houses, customers, shoppers, sales):
        make(np.random.default_rng(0)).to_csv(
            Path(__file__).with_name(f"{make.__name__}.csv"), index=False
        )
