import unittest

from orders import store, web


class MyOrders(unittest.TestCase):
    def setUp(self):
        self.db = store.connect()
        store.add_order(self.db, "customer-1", "kettle", 2500)
        store.add_order(self.db, "customer-1", "teapot", 1800)
        store.add_order(self.db, "customer-2", "toaster", 3900)

    def test_a_customer_sees_only_their_own_orders(self):
        page = web.my_orders(self.db, "customer-1", {})
        assert page["orders"] == [("kettle", 2500), ("teapot", 1800)]
        assert page["total_cents"] == 4300
